# Between the nodes. The patch features that guide the search, as little-endian float16.
# The patches of each of the cutout classifier's labels, one label after another.
uint8[] objects
# For each of those labels, its number of patches, and how small it can be.
uint32[] counts
float64[] sizes
# The patches of the pictures that were taught as background.
uint8[] background
