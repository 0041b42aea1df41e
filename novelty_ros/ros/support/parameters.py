"""Declare a node's settings as ROS parameters."""

from collections.abc import Callable
from typing import Any, Generic

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from novelty_ros.config.settings import S
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.ros.support.rclpy_internals import given_parameters


class Parameters(Generic[S]):
    """The parameters of one node, validated by its settings class."""

    def __init__(self, node: Node, settings: type[S]) -> None:
        self.in_use = False
        """While this is true, a change is refused, since it would have no effect."""
        self.live_setters: dict[str, Callable[[Any], None]] = {}
        """For each parameter that may change while in use, the function that applies it."""
        self._node, self._settings = node, settings
        self._defaults = settings().model_dump(mode="json")
        given = {name: parameter.value for name, parameter in given_parameters(node).items()}
        for name, default in self._defaults.items():
            # The settings check the types instead of rclpy, so that `5` is accepted for `5.0`.
            description = settings.model_fields[name].description
            descriptor = ParameterDescriptor(description=description, dynamic_typing=True)
            # Anyone can read a parameter, so a password that was given by mistake is not kept.
            shown = settings.without_secrets(name, value := given.get(name, default))
            if shown is value:
                node.declare_parameter(name, default, descriptor)
            else:
                node.declare_parameter(name, shown, descriptor, ignore_override=True)
        node.add_on_set_parameters_callback(self._check_change)

    def read(self) -> S:
        """Return the current values as settings. Raises NoveltyError if they are invalid."""
        values = {name: self._node.get_parameter(name).value for name in self._defaults}
        unset = [name for name, default in self._defaults.items() if values[name] == default]
        # rclpy ignores a parameter that is not declared, so a misspelt one would go unnoticed.
        for name in given_parameters(self._node):
            if self._node.has_parameter(name):
                continue
            self._settings.refuse_misspelt(name, unset)
            # This is no error, since a file's /** section addresses all of a robot's nodes.
            self._node.get_logger().warning(
                f"ignoring {name!r}, which is not this node's parameter"
            )
        settings = self._settings.checked(values)
        settings.check_together()
        return settings

    def _check_change(self, changes: list[Parameter]) -> SetParametersResult:
        values = {p.name: p.value for p in changes if p.name in self._defaults}
        try:
            self._settings.checked(values)
            if self.in_use and values.keys() - self.live_setters.keys():
                raise NoveltyError(
                    "parameters are read when the node is configured; deactivate and clean up first"
                )
            for name in values if self.in_use else ():
                self.live_setters[name](values[name])
        except NoveltyError as error:
            return SetParametersResult(successful=False, reason=printable(str(error)))
        return SetParametersResult(successful=True)
