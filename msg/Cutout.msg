# Between the nodes. What an object looks like inside its mask.
# Empty if the object has no mask.
float32[] embedding
# Typical features of its patches, one after another, as little-endian float16.
uint8[] patches
# The mask, as a PNG that covers the same area as the view's crop.
uint8[] mask
# The square root of its box's share of the frame. 0 if it was seen with no scene around it.
float64 size
# Its length over the square root of the frame's area, and in metres. Each is 0 if it is not known.
float64 length
float64 metres
# A checksum that the objects of one frame share.
uint32 frame
