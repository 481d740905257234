"""The trials of what a robot is for. Each tells from the structure, and never from names, whether it fits."""
