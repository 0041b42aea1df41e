# Between the nodes. The model of all that was taught.
EmbeddingSpace space
# The length of an embedding. 0 if nothing was taught.
uint32 dimensions
# The embeddings of the background views, one after another.
float32[] background
# One classifier for the labels, if there are any, and one for each attribute.
Classifier[] classifiers
# Whether the learner wants committees (embeddings of augmented copies) for some views.
bool self_training
