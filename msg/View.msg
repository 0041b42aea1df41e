# Between the nodes. One look at one object.
uint64 id
float32[] embedding
uint8[] jpeg
# For self-training, now and then: the embeddings of altered copies, one after another.
float32[] committee
