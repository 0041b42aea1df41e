# What one frame shows. The header is the frame's own.
std_msgs/Header header
string camera
# Where perception looked: objects, zones, frame or detections.
string regions
Object[] objects
# Every label that the model knows.
string[] taught
# Every zone of this camera.
string[] zones
# The frame of the objects' positions and velocities.
string fixed_frame
