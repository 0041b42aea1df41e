"""A file that tells a monitor node whether the counts of the one before it were lost."""

import hashlib
import os
from typing import Any

from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.rules.monitor import Monitor
from novelty_ros.store.opening import nodes_store


def watch_for_crash(node: NoveltyNode[Any], monitor: Monitor, rule_file: str) -> None:
    """Tell the monitor if its predecessor died, since a launch file restarts it without a word.

    An empty file stands for the active node, and only an orderly deactivation removes it.
    """
    identity = f"{os.environ.get('ROS_DOMAIN_ID', '0')} {node.get_name()} {rule_file}"
    name = f"monitor-{hashlib.sha256(identity.encode()).hexdigest()[:16]}.running"
    marker = nodes_store(node.get_namespace()).with_name(name)
    try:
        marker.parent.mkdir(parents=True, exist_ok=True)
        if marker.exists():
            monitor.distrust_counts("the monitor crashed or was killed")
        marker.touch()
    except OSError as error:
        node.get_logger().warning(f"a count that a crash loses will go unnoticed: {error}")
    else:
        node.while_active.callback(marker.unlink, missing_ok=True)
