"""What PhysX rejects or ignores."""
