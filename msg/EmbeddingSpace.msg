# Between the nodes. What made an embedding: the first three fields must match to compare two.
string weights_hash
uint32 input_size
string crop_rule
string backbone
float64 radius
float64 reach
