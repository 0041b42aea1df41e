# What one frame shows. The header is the frame's own.
std_msgs/Header header
string camera
# Where perception looked: objects, zones, frame or detections.
string regions
Object[] objects
# Every label that the model knows.
string[] taught
# Every value of an attribute that it knows, as in colour=red.
string[] attributes
# Every zone of this camera, and in the same order their boxes.
string[] zones
Box[] zone_boxes
# The frame of the objects' positions and velocities.
string fixed_frame
# The number of the latest frame that was examined, which the objects' states rest on.
uint64 examination
# Seconds since that frame reached perception.
float64 age
# Whether any background was taught, so that a pending object may yet be left out.
bool has_background
# Why this scene proves nothing, as when the picture is black. Empty if all is well.
string blind
