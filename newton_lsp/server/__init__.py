"""The LSP handlers."""
