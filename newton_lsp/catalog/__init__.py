"""What every schema and attribute means."""
