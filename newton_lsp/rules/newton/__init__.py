"""What Newton rejects or ignores."""
