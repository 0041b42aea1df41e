"""Replay of recordings through the pipeline, with scenarios and reports. It needs no ROS."""
