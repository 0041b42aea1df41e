"""The ROS-free services that every front end is built from: perception, teaching and monitoring."""
