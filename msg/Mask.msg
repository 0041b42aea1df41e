# The pixels of one object. All fields are zero or empty if it has no mask.
uint32 image_width
uint32 image_height
# The rectangle around the object's pixels.
uint32 left
uint32 top
uint32 width
uint32 height
# The rectangle's pixels, row by row, as the lengths of runs that are alternately off and on the
# object. The first run is off it, and may be 0. They add up to width * height.
uint32[] runs
