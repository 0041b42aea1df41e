# Between the nodes. The model of all that was taught.
EmbeddingSpace space
# The length of an embedding. 0 if no view was taught, though background pictures may have been.
uint32 dimensions
# The embeddings of the background views, one after another.
float32[] background
# One classifier for the labels, if there are any, and one for each attribute.
Classifier[] classifiers
# The same lessons for the objects' cutouts, laid out as the three fields above.
uint32 cutout_dimensions
float32[] cutout_background
Classifier[] cutout_classifiers
PatchBank patches
Sizes sizes_in_frame
Sizes sizes_in_metres
# The crops with which objects are compared to find damage.
GoodExample[] good_examples
# Whether the learner wants committees (embeddings of augmented copies) for some views.
bool self_training
