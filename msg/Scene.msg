# What one frame shows. The header is the frame's own.
std_msgs/Header header
string camera
# Where perception looked: frame or detections.
string regions
Object[] objects
# Every label that the model knows.
string[] taught
