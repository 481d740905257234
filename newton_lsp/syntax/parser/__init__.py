"""The parser reads USDA text into a tree, and never fails."""
