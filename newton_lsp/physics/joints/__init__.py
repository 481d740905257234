"""One joint: its frames, its axes and what moves them."""
