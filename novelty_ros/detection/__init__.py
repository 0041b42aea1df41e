"""Detection: where the boxes of a frame come from, and how they are filtered and cropped."""
