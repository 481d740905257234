"""Edits in both directions: a fix becomes text edits, and a text edit becomes a patch for OpenUSD."""
