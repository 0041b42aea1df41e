# Between the nodes. It tells labels apart, or one attribute's values.
# The attribute's name. Empty for the labels.
string attribute
string[] labels
# One a label.
float32[] limits
float32[] trust
float64 temperature
# The scorer. Rows of an embedding's length: one; one a label; one a dimension, twice.
float32[] middle
float32[] centres
float32[] whitening
float32[] overall
float64 reliance
