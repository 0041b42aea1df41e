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
# What an unknown object would be known as if colour did not count, once attributes are taught.
Candidate but_for_colour
Attribute[] attributes
# The class that the detector gave. Empty if there is none.
string detected
# Of the box's centre, x and y, in pixels a second. NaN where not known.
float64[2] pixel_velocity
# The standard deviation of that speed.
float64 pixel_speed_error
# A step of more than its own size in the last half second: seconds, pixels, metres. NaN if none.
float64[3] jump
# The stamp of the latest frame that the state rests on. Zero while pending.
builtin_interfaces/Time examined
# The zone that holds the box's centre. Empty if there are no zones.
string zone

# In the scene's fixed frame, in metres and metres a second. NaN where not known.
geometry_msgs/Point position
geometry_msgs/Vector3 velocity
# 3 x 3, row by row.
float64[9] position_covariance
float64[9] velocity_covariance
# The box's width and height in metres.
float64[2] size
# True if the position is where it stands, false if it is the middle of the side that is seen.
bool on_ground
# Why there is no position or, if there is one, no velocity.
string why_unmeasured
