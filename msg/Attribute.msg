# One attribute of one object. Each is recognised as a label is.
string name
# Empty if the object looks like none of the values that were taught.
string value
# The likeliest values, best first.
Candidate[] candidates
float64 novelty
