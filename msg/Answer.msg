# Between the nodes. Perception's answer to a Query, or its offer to work on stored pictures.
# The query's id. 0 for an offer.
uint64 id
# In an offer, the address for such queries.
string offer
EmbeddingSpace space
# Why there is no answer, if there is none.
string refusal
# The id of the tracked object at the place, if any, and the stamp of its latest view.
uint64 object
builtin_interfaces/Time examined
# The view of a newly outlined object, if any.
View[] views
# A background picture, and the boxes in it that are not background.
uint8[] jpeg
Box[] boxes
# The label of each of those boxes. Empty if it has none.
string[] labels
# The patches of that or of a stored background picture, as little-endian float16.
uint8[] patches
# The cutout of a stored crop, or of each box of a stored background picture.
Cutout[] cutouts
