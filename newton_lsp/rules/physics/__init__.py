"""UsdPhysics in any engine."""
