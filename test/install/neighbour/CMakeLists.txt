cmake_minimum_required(VERSION 3.16)
project(neighbour)

find_package(ament_cmake REQUIRED)
find_package(novelty_ros REQUIRED)

add_executable(request request.cpp)
target_compile_features(request PRIVATE cxx_std_17)
target_link_libraries(request ${novelty_ros_TARGETS})
install(TARGETS request DESTINATION bin)

ament_package()
