# Between the nodes. One field of a scorer: text if it has any, and otherwise an array.
string name
string text
uint32[] shape
float32[] numbers
