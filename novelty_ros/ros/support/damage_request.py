"""The monitor's request that perception inspects objects for damage."""

from typing import Any

from novelty_ros.ros import topics
from novelty_ros.ros.support.lifecycle import NoveltyNode


class DamageRequest:
    """A subscription to `novelty/flaws`, since perception inspects while that has a subscriber.

    It ends with the monitor, however that stops. The rules read the damage from the scenes.
    """

    def __init__(self, node: NoveltyNode[Any]) -> None:
        self._node, self._subscription = node, None
        node.while_active.callback(self.update, needed=False)

    def update(self, *, needed: bool) -> None:
        """Start or end the request."""
        if needed and not self._subscription:
            kind, name, qos = topics.FLAWS
            self._subscription = self._node.create_subscription(kind, name, lambda _: None, qos)
        elif self._subscription and not needed:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
