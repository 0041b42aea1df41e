"""The numbers that steer decisions, as one frozen dataclass for each component.

They are not ROS parameters: users choose among the settings in `config/settings.py`. A component
takes its dataclass as the argument `tuning`, so that a test or a benchmark can pass other values.
Fields that end in `_ns` are nanoseconds, and those that end in `_s` are seconds.
"""
