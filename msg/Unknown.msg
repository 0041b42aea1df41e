# A new thing that has stayed in view. It is announced once, whichever cameras see it afterwards.
builtin_interfaces/Time stamp
string camera
# The group's id, which the contact sheet shows. Give it to novelty/teach to learn all its views.
uint64 group
# The object's id in that camera's scene with that stamp.
uint64 id
sensor_msgs/CompressedImage thumbnail
