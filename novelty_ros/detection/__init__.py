"""Where to look in a frame."""
