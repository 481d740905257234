"""Finding one's way in an asset: definitions, references, renaming, links, symbols and ranges."""
