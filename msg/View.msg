# Between the nodes. One look at one object.
uint64 id
float32[] embedding
uint8[] jpeg
