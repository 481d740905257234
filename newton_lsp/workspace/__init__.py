"""Documents, settings and workers. Turns findings into ranges and fixes into edits."""
