"""Cables, cloth and soft bodies as Newton reads them."""
