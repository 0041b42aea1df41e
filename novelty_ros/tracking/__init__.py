"""Multi-object tracking, which gives each object one id from frame to frame."""
