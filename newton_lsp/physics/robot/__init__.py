"""The built robot: what an engine makes of a scene, as frozen data in SI units, each value with its place."""
