"""The formatter. It changes only the whitespace between tokens, and follows the layout that OpenUSD writes."""
