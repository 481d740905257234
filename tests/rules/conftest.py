"""OpenUSD takes new schemas only before its first lookup, which a test that uses it directly would make."""

from newton_lsp.catalog.load import load_catalog

load_catalog()
