"""A language server and linter for USD simulation assets. Its interface is the command line and LSP, not Python."""

__version__ = "0.2.0"
