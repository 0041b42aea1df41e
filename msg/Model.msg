# Between the nodes. All that was taught. With no labels, the other fields mean nothing.
EmbeddingSpace space
string[] labels
# Row by row: labels x dimensions, and dimensions x dimensions.
float32[] centres
float32[] whitening
# One a label.
float32[] limits
