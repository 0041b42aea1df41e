# Between the nodes. One crop of one object, and its embedding.
uint64 id
float32[] embedding
uint8[] jpeg
Cutout cutout
# The embeddings of augmented copies, one after another. Only some views have it, for self-training.
float32[] committee
