# Something that novelty/undo can take back.
uint64 id
builtin_interfaces/Time time
# teach, forget or rename.
string act
string label
# Empty unless it was renamed.
string new_label
