# Between the nodes. One field of a scorer.
# Its value is `text` if that is not empty, and otherwise the array in `shape` and `numbers`.
string name
string text
uint32[] shape
float32[] numbers
