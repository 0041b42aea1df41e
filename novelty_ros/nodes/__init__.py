"""The parts wired to ROS 2. The only code that imports rclpy."""
