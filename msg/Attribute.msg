# One attribute of one object. It is recognised in the same way as a label.
string name
# Empty if the object looks like none of the values that were taught.
string value
# The likeliest values, best first.
Candidate[] candidates
# From 0 to 1, and over 0.5 if the value is unknown.
float64 novelty
