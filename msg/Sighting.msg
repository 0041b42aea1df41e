# Between the nodes. What perception saw in one examined frame, for the learner to keep.
builtin_interfaces/Time stamp
string camera
# Differs between any two starts of perception.
string run
EmbeddingSpace space
View[] views
