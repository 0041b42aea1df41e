"""The learner's groups of unknowns: their announcements, their contact sheet, and their saving."""

import time
from typing import Any

from std_msgs.msg import Header

from novelty_ros.errors import NoveltyError
from novelty_ros.io.messages.images import unknown_fields
from novelty_ros.learning.clustering import UnknownClusters
from novelty_ros.learning.learner import Learner
from novelty_ros.ros import topics
from novelty_ros.ros.support import messages
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.store import unknown_groups
from novelty_ros.store.erasure import sheet_path
from novelty_ros.types.embeddings import Sighting
from novelty_ros.viz.contact_sheet import draw_contact_sheet, save_contact_sheet

SAVED_EVERY = 30.0
"""Seconds. A new group is saved at once, but its further views are not worth a disk's wear."""


class WaitingRoom:
    """Lasts until the node is cleaned up."""

    def __init__(self, node: NoveltyNode[Any], learner: Learner) -> None:
        self.problem: str | None = None
        """Why the groups could not be saved. They are announced all the same."""
        self._node, self._learner = node, learner
        self._announcements = node.publisher(topics.UNKNOWNS)
        self._sheets = node.publisher(topics.CONTACT_SHEET)
        self._drawn: list[int] | None = None
        self._saved_at = 0.0
        self._load()

    def _load(self, ids_given: int = 0) -> None:
        self._saved, space, highest_id = unknown_groups.load(self._learner.store)
        most = self._learner.settings.max_unknowns
        self.unknowns = UnknownClusters(most, self._saved, space, max(highest_id, ids_given))
        self._wipes, self._drawn = self._learner.wipes, None

    def add(self, sighting: Sighting) -> None:
        if not (news := self.unknowns.add(sighting, self._node.running_time())):
            return
        wipes = self._wipes
        self.save()
        if wipes == self._wipes:  # Or else they went with the rest, and will form again.
            for announcement in news:
                fields = unknown_fields(announcement, sighting.stamp, sighting.camera)
                messages.send(self._announcements, fields)

    def follow_model(self) -> None:
        if self._wipes != self._learner.wipes:
            self._load(self.unknowns.highest_id)
        self.unknowns.review(self._learner.model)

    def tend(self) -> None:
        if time.monotonic() > self._saved_at + SAVED_EVERY:
            self.save()
        groups = self.unknowns.waiting()
        if (ids := [group.id for group in groups]) == self._drawn:
            return
        self._drawn, sheet = ids, draw_contact_sheet(groups)
        header = Header(stamp=messages.stamp_message(self._node.now()))
        self._sheets.publish(messages.image_message(sheet, header))
        try:
            save_contact_sheet(sheet, sheet_path(self._learner.store.path))
        except OSError as error:
            self.problem = f"cannot write the contact sheet: {error}"

    def save(self) -> None:
        self._saved_at, self.problem = time.monotonic(), None
        if self.unknowns.announced() == self._saved:
            return
        try:
            # In one transaction, so that what another program has just erased does not return.
            with self._learner.store.transaction(writes=True):
                self._learner.catch_up()
                self.follow_model()
                groups, self._drawn = self.unknowns.announced(), None
                if self.unknowns.space:
                    unknown_groups.save(self._learner.store, groups, self.unknowns.space)
            self._saved = groups
        except NoveltyError as error:
            self.problem = str(error)
