# Between the nodes. All that was taught. With no dimensions, nothing was.
EmbeddingSpace space
uint32 dimensions
# A row of that length for each view.
float32[] background
# With no labels, the rest is empty.
string[] labels
# One a label.
float32[] limits
float32[] trust
float64 temperature
# The scorer. Rows of that length: one; one a label; one a dimension, twice.
float32[] middle
float32[] centres
float32[] whitening
float32[] overall
float64 reliance
