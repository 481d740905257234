"""USDA text: the line index, the error-tolerant parser, and the way from a spec to its text and back."""
