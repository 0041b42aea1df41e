"""The groups of unknown objects that wait for a name, kept in step with the model and the store."""

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.clustering import UnknownClusters
from novelty_ros.learning.learner import Learner
from novelty_ros.store import unknown_groups
from novelty_ros.types.embeddings import Announcement, Sighting, UnknownGroup


class GroupKeeper:
    """Clusters the unknown views, and optionally saves the groups so that they survive restarts."""

    def __init__(self, learner: Learner, *, persistent: bool) -> None:
        """Unless it is `persistent`, it starts with no groups and never writes to the store."""
        self.problem: str | None = None
        """Why the groups could not be saved. They are announced all the same."""
        self.revision = 0
        """Rises whenever the groups are loaded or saved."""
        self._learner, self._persistent = learner, persistent
        self._saved: list[UnknownGroup] = []
        self._load(highest_id=0)

    def observe(self, sighting: Sighting, now: int) -> list[Announcement]:
        """Cluster a frame's unknown views. Return the groups that have just become stable."""
        clusters = self.clusters
        if announcements := clusters.add(sighting, now):
            self.save()
        # If saving has revealed an erasure, the new groups are gone too, and will form again.
        return announcements if self.clusters is clusters else []

    def follow_learner(self) -> None:
        """Hide the groups that the model now knows, and start afresh after an erasure."""
        if self._erasure_count != self._learner.erasure_count:
            self._load(self.clusters.highest_id)
        self.clusters.set_model(self._learner.model)

    def save(self) -> None:
        """Write the groups to the store if they have changed. A failure sets `problem`."""
        self.problem = None
        if not self._persistent or self.clusters.announced() == self._saved:
            return
        try:
            # One transaction, so that pictures which another program has just erased stay erased.
            with self._learner.store.transaction(writes=True):
                self._learner.sync()
                self.follow_learner()
                groups = self.clusters.announced()
                self.revision += 1
                if self.clusters.space:
                    unknown_groups.save(self._learner.store, groups, self.clusters.space)
            self._saved = groups
        except NoveltyError as error:
            self.problem = str(error)

    def _load(self, highest_id: int) -> None:
        learner, space, highest_saved_id = self._learner, None, 0
        if self._persistent:
            self._saved, space, highest_saved_id = unknown_groups.load(learner.store)
        self.clusters = UnknownClusters(
            learner.settings.max_unknowns,
            self._saved,
            space,
            max(highest_id, highest_saved_id),
            learner.tuning.clustering,
        )
        self._erasure_count = learner.erasure_count
        self.revision += 1
