# Between the nodes. All that was taught. With no dimensions, nothing was.
EmbeddingSpace space
string[] labels
uint32 dimensions
# Rows of that length: one a label; one a dimension, if there are labels; one a view.
float32[] centres
float32[] whitening
float32[] background
# One a label.
float32[] limits
