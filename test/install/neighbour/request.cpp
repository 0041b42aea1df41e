#include <iostream>

#include "novelty_ros/srv/teach.hpp"

int main()
{
  novelty_ros::srv::Teach::Request request;
  request.label = "flask";
  std::cout << to_yaml(request);
}
