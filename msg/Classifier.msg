# Between the nodes. It tells labels apart, or one attribute's values.
# The attribute's name. Empty for the labels.
string attribute
string[] labels
# One a label.
float32[] limits
float32[] trust
float64 temperature
# For Mahalanobis distances. Rows of an embedding's length: one; one a dimension; one a label.
float32[] middle
float32[] whitening
float32[] centres
string scorer
ScorerField[] scorer_fields
