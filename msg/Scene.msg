# What one frame shows. The header is the frame's own.
std_msgs/Header header
string camera
# The source of the boxes: objects, zones, frame or detections.
string regions
Object[] objects
# Things that the detector has named, but that are surfaces or part of a background picture. Only
# a rule that selects by `detected` alone sees them.
Object[] background_objects
# Every label that the model knows.
string[] taught
# Every value of an attribute that the model knows, such as colour=red.
string[] attributes
# Every zone of this camera, and in the same order the boxes around them.
string[] zones
Box[] zone_boxes
# The corners of each of those zones, or none for a box. The list is empty if all are boxes.
Points[] zone_corners
# The TF frame of the objects' positions and velocities.
string fixed_frame
# The number of the latest frame that was examined, which the objects' states are based on.
uint64 examination
# Seconds since that frame reached perception.
float64 age
# Whether any background was taught, in which case a pending object may still be left out.
bool has_background
# The reason why this scene cannot be trusted, such as a black image. Empty if it can be.
string blind
# Whether a blind picture may also show a bare surface. A rule can then be violated, but not ok.
bool may_be_empty
# The picture's size in pixels. 0 if it is not known.
uint32 width
uint32 height
# Every class that the detector can give. Empty if that is not known, as for a topic.
string[] classes
# The number of the latest frame in which something came or went without moving there.
uint64 last_abrupt_change
# The number of the latest frame that was unrelated to the frame before it.
uint64 last_cut
