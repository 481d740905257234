"""What a view draws of an asset: its summary, with the geometry that only a picture needs."""
