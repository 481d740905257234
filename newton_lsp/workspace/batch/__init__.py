"""The check of many files, which serves both `check` and the editor's Check Workspace."""
