# A taught label, and its probability if the object is one of the taught things.
string label
float64 probability
