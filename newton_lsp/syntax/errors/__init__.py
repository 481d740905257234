"""Syntax errors: finding them, wording them, and keeping broken statements from OpenUSD."""
