"""What an attribute means on a prim: its declaration, its unit and its place."""
