# A new thing that has stayed in view. It is announced once, whichever cameras see it afterwards.
builtin_interfaces/Time stamp
string camera
# What the contact sheet shows, and what novelty/teach takes to learn all its views.
uint64 group
# The object, in that camera's scene of that stamp.
uint64 id
sensor_msgs/CompressedImage thumbnail
