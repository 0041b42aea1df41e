string label
uint64 examples
