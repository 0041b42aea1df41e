# Between the nodes. What an object looks like inside its mask.
# Empty if the object has no mask.
float32[] embedding
# Typical features of its patches, one after another, as little-endian float16.
uint8[] patches
# The mask, as a PNG that covers the same area as the view's crop.
uint8[] mask
# The square root of its box's share of the frame. 0 if it was seen with no scene around it.
float64 size
