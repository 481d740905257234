"""The child processes that read users' files, their supervisor and their clients."""
