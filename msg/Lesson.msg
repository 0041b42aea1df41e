# A change to the store, which novelty/undo can take back.
uint64 id
builtin_interfaces/Time time
# The kind of change: teach, reject ("not this"), adapt (self-taught), forget or rename.
string act
string label
# Empty unless the change is a rename.
string new_label
