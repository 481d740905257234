"""Names, types, tokens and ranges."""
