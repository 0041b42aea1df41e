# Between the nodes. What perception saw in one examined frame, for the learner to keep.
builtin_interfaces/Time stamp
string camera
# An identifier of this start of perception. Object ids are unique only within one run.
string run
# The frame's number within the run.
uint64 number
# False when this only says that the frame has arrived, and that views will follow.
bool examined
EmbeddingSpace space
View[] views
# The ids of the objects that have no label, and are seen well enough to ask for one.
uint64[] unknown
