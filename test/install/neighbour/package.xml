<?xml version="1.0"?>
<package format="3">
  <name>neighbour</name>
  <version>0.0.0</version>
  <description>Stands for a user's package that uses our messages.</description>
  <maintainer email="maintainers@novelty-ros.example">novelty_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>novelty_ros</depend>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
