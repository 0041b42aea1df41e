# Between the nodes. A taught crop, which shows what an undamaged object of its label looks like.
string label
uint8[] jpeg
# The object's mask, as a PNG that covers the same area.
uint8[] mask
