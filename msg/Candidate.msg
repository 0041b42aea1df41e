# A taught label, and its probability on the assumption that the object was taught.
string label
float64 probability
