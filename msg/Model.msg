# Between the nodes. All that was taught. With no dimensions, nothing was.
EmbeddingSpace space
uint32 dimensions
# A row of that length for each view.
float32[] background
# One for the labels, if there are any, and one for each attribute.
Classifier[] classifiers
# Whether the learner wants committees for some views.
bool self_training
