"""One id an object, from frame to frame."""
