"""What a view draws of an asset: its built robot, with the geometry that only a picture needs."""
