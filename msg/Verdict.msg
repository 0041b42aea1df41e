string OK=ok
string VIOLATED=violated
string NO_DATA=no_data

string rule
# Empty until a first scene has arrived.
string camera
# One of the constants.
string state
# 1 if this scene breaks the rule, 0 if it does not, NaN for no_data.
float64 score
# The ids of the objects that the verdict is about.
uint64[] objects
string why
