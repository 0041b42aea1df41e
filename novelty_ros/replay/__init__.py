"""Recordings in, reports out, with no ROS."""
