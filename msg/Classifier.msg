# Between the nodes. A classifier for the labels, or for the values of one attribute.
# The attribute's name. Empty for the labels.
string attribute
string[] labels
# For each label, the threshold above which a view is unknown.
float32[] limits
# For each label, a weight: at 0 the threshold is for the distance, and at 1 for the OOD score.
float32[] trust
# The temperature of the softmax that turns OOD scores into probabilities.
float64 temperature
# For Mahalanobis distances. These are flattened matrices whose rows are as long as an embedding:
# `middle` has one row, `whitening` one for each dimension, and `centres` one for each label.
float32[] middle
float32[] whitening
float32[] centres
# The name of the novelty scorer, and its fitted values.
string scorer
ScorerField[] scorer_fields
# The embeddings that are not of some label, one after another, and the index of that label for each.
float32[] counterexamples
uint32[] counterexample_labels
