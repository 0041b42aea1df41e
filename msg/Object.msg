# One object in a scene.
string KNOWN=known
string UNKNOWN=unknown
string PENDING=pending
string UNTRAINED=untrained

# The id that the overlay shows, and that novelty/teach takes.
uint64 id
Box box
# The object's pixels. It is empty unless perception runs with `regions: objects`.
Mask mask
# One of the constants. Pending means not examined yet, and untrained that nothing is taught yet.
string state
# Empty unless the state is known.
string label
# The likeliest labels, best first.
Candidate[] candidates
# From 0 to 1, and over 0.5 for an unknown object. NaN while pending or untrained.
float64 novelty
# The label that an unknown object would have if colour were ignored, once attributes are taught.
Candidate but_for_colour
Attribute[] attributes
# From 0 to 1, and over 0.5 for a damaged object. NaN if it is not known.
float64 damage
# The box around each flaw of a damaged object, the worst first.
Box[] flaws
# Why the damage is not known. Empty if it is.
string why_uninspected
# The class that the detector gave. Empty if there is none.
string detected
# The x and y velocity of the box's centre, in pixels per second. NaN where not known.
float64[2] pixel_velocity
# The standard deviation of that speed, in pixels per second.
float64 pixel_speed_error
# A move of more than its own size in the last half second: seconds, pixels, metres. NaN if none.
float64[3] jump
# True for the first half second, in which a speed limit does not wait for the object's speed.
bool is_new
# The stamp of the latest frame that the state is based on. Zero while pending.
builtin_interfaces/Time examined
# The zone that contains the box's centre. Empty if there are no zones.
string zone

# In the scene's fixed frame, in metres and metres per second. NaN where not known.
geometry_msgs/Point position
geometry_msgs/Vector3 velocity
# Each is a 3 x 3 matrix, row by row.
float64[9] position_covariance
float64[9] velocity_covariance
# The width and height of its box in the image, in metres.
float64[2] size
# The oriented box around it: its centre and rotation, and its length, width and height along its own
# x, y and z. That z points away from the surface that it lies on.
geometry_msgs/Pose box_3d_pose
geometry_msgs/Vector3 box_3d_size
# True if the position is the ground contact point, false if it is the centre of the visible side.
bool on_ground
# Why there is no position or, if there is one, no velocity.
string why_unmeasured
# The likeliest speed and its standard deviation, while noise hides the velocity. Otherwise NaN.
float64[2] rough_speed
