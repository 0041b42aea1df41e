# The state of one rule for one camera.
string OK=ok
string VIOLATED=violated
string NO_DATA=no_data

string rule
# The stamp of the frame that was judged, or the current time if no frame came.
builtin_interfaces/Time stamp
# Empty until a first scene has arrived.
string camera
# One of the constants.
string state
# The probability that this scene breaks the rule. NaN if it cannot be judged.
float64 score
# The number that the rule measured, such as a count or a speed. NaN if there is none.
float64 value
# The ids of the objects that the verdict is about.
uint64[] objects
# A sentence that explains the state.
string why
# The zones that the rule and its `when` give in pixels. For a polygon, this is the box around it.
Box[] zones
# The corners of each of those zones, or none for a box. The list is empty if all are boxes.
Points[] zone_corners
# The lines at which the rule and its `when` count crossings.
Points[] lines
