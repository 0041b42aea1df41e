# Between the nodes. What perception saw in one examined frame, for the learner to keep.
builtin_interfaces/Time stamp
string camera
# Differs between any two starts of perception.
string run
# Of the frame, counted through the run.
uint64 number
# False when this only says that the frame has arrived, and that views will follow.
bool examined
EmbeddingSpace space
View[] views
# The ids that the frame's scene shows without a name, and well enough to ask for one.
uint64[] unknown
