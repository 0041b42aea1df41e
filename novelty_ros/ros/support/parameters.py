"""Declare a part's settings as a node's parameters."""

from collections.abc import Callable
from typing import Any, Generic

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from novelty_ros.config.settings import S
from novelty_ros.errors import NoveltyError, printable


class Parameters(Generic[S]):
    def __init__(self, node: Node, settings: type[S]) -> None:
        self.in_use = False
        """While they are, a change is refused, since it would have no effect."""
        self.while_in_use: dict[str, Callable[[Any], None]] = {}
        """Those that may change all the same, each with what applies it or raises NoveltyError."""
        self._node = node
        self._settings = settings
        for name, default in settings().model_dump(mode="json").items():
            # Typed by the settings and not by rclpy, so that `5` will do for `5.0`.
            description = settings.model_fields[name].description
            descriptor = ParameterDescriptor(description=description, dynamic_typing=True)
            node.declare_parameter(name, default, descriptor)
        node.add_on_set_parameters_callback(self._check_change)

    def read(self) -> S:
        # rclpy ignores a parameter that was not declared, and has no public list of them.
        for given in self._node._parameter_overrides:
            if not self._node.has_parameter(given):
                self._report_stray(given)
        names = self._settings.model_fields
        settings = self._settings.checked({n: self._node.get_parameter(n).value for n in names})
        settings.check_together()
        return settings

    def _report_stray(self, given: str) -> None:
        defaults = self._settings().model_dump(mode="json")
        unset = [
            name for name in defaults if self._node.get_parameter(name).value == defaults[name]
        ]
        self._settings.refuse_misspelt(given, unset)
        # No error: a file's /** section speaks to all of a robot's nodes.
        self._node.get_logger().warning(f"ignoring {given!r}, which is not this node's parameter")

    def _check_change(self, changes: list[Parameter]) -> SetParametersResult:
        ours = {p.name: p.value for p in changes if p.name in self._settings.model_fields}
        try:
            self._settings.checked(ours)
            if self.in_use and ours.keys() - self.while_in_use.keys():
                raise NoveltyError(
                    "parameters are read when the node is configured; deactivate and clean up first"
                )
            for name in ours if self.in_use else ():
                self.while_in_use[name](ours[name])
        except NoveltyError as error:
            return SetParametersResult(successful=False, reason=printable(str(error)))
        return SetParametersResult(successful=True)
