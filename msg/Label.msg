# A taught label, and its number of examples.
string label
uint64 examples
