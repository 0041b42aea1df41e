# Between the nodes. What produced an embedding.
# Two embeddings can be compared only if the first three fields are equal.
string weights_hash
uint32 input_size
string crop_rule
string backbone
# The expected distance between the embeddings of two views of one object.
float64 radius
# For a fine-tuned backbone, the 95% quantile of the squared distance of new pictures. Otherwise 0.
float64 reach
