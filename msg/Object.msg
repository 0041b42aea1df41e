string KNOWN=known
string UNKNOWN=unknown
string PENDING=pending
string UNTRAINED=untrained

# What the overlay shows, and what novelty/teach takes.
uint64 id
Box box
# One of the constants: pending is not yet examined, untrained is nothing taught yet.
string state
# Empty unless the state is known.
string label
# The likeliest labels, best first.
Candidate[] candidates
# In 0..1, and over 0.5 for an unknown object. NaN while pending or untrained.
float64 novelty
# The class that the detector gave. Empty if there is none.
string detected
# Of the box's centre, x and y, in pixels a second. NaN where not known.
float64[2] pixel_velocity
# The stamp of the frame that the state rests on. Zero while pending.
builtin_interfaces/Time examined
