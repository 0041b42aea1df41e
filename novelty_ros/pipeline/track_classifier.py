"""Classification of a track from the embeddings in its gallery."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from novelty_ros.config.tuning.pipeline import TrackClassifierTuning
from novelty_ros.learning.joint_recognition import recognise_jointly
from novelty_ros.learning.model import Model, recognise_views
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.tracking.gallery import AppearanceGallery
from novelty_ros.types.embeddings import Length
from novelty_ros.types.scene import Recognition, State


class TrackClassifier:
    """Owns one camera's model, and names tracks with it.

    Tracks keep embeddings and no labels, so a new model applies to all of them at once.
    """

    def __init__(self, tuning: TrackClassifierTuning = TrackClassifierTuning()) -> None:
        self._tuning = tuning
        self._model: Model | None = None
        self._cache: WeakKeyDictionary[AppearanceGallery, tuple[int, Recognition]]
        self._cache = WeakKeyDictionary()
        self._searched_bank: PatchBank | None = None
        """The patch bank that guided the latest search. None if there was no search."""
        self._awaits_search = False
        """Whether the model has background patches that the latest search did not have."""

    @property
    def model(self) -> Model | None:
        """The model in use. None until something has been taught."""
        return self._model

    @model.setter
    def model(self, model: Model | None) -> None:
        if model is not self._model:
            self._model = model
            self._cache.clear()
            self._compare_backgrounds()

    def record_search(self, model: Model | None) -> None:
        """Note that the tracks now come from a search that this model has guided."""
        self._searched_bank = model.patches if model else PatchBank()
        self._compare_backgrounds()

    def recognise(self, gallery: AppearanceGallery) -> Recognition:
        """Return what the track is. It is pending until it has an embedding.

        Only a search can tell what a new background picture shows. So after such a lesson, an
        unknown track is pending until the next search.
        """
        if not gallery:
            return Recognition(State.PENDING)
        if (cached := self._cache.get(gallery)) is None or cached[0] != gallery.revision:
            cached = self._cache[gallery] = gallery.revision, self._recognise_pooled(gallery)
        if self._awaits_search and cached[1].state is State.UNKNOWN:
            return Recognition(State.PENDING)
        return cached[1]

    def recognise_together(
        self, alone: Sequence[Recognition], galleries: Sequence[AppearanceGallery], naming: Model
    ) -> list[Recognition]:
        """Return the recognitions of one frame's tracks, given each other and their sizes.

        `naming` is the part of the model that has named them.
        """
        assert self._model
        joint = recognise_jointly(alone, naming.classifier, self._tuning.joint)
        return self._model.sizes.reweigh(joint, list(map(self._length, galleries)))

    def is_ambiguous(self, gallery: AppearanceGallery) -> bool:
        """Whether the track has only one embedding since it changed, and that is not decisive."""
        if gallery.count_since_change != 1:
            return False
        return not self._is_decisive(recognise_views(self._model, gallery.recent(0)[-1:]))

    def _compare_backgrounds(self) -> None:
        model, searched = self._model, self._searched_bank
        self._awaits_search = bool(
            model and searched and model.patches.has_more_background_than(searched)
        )

    def _recognise_pooled(self, gallery: AppearanceGallery) -> Recognition:
        """Pool the recent embeddings, without those from before a likely swap of the object."""
        views = gallery.recent(self._tuning.pooling_window_ns)
        if (count := gallery.count_since_change) < len(views):
            since_change = recognise_views(self._model, views[-count:])
            if count > 1 or self._is_decisive(since_change):
                return since_change
        return recognise_views(self._model, views)

    def _length(self, gallery: AppearanceGallery) -> Length:
        """Return the latest length that was measured. An object at the frame's edge has none."""
        views = gallery.recent(self._tuning.pooling_window_ns) if gallery else []
        lengths = (view.length for view in reversed(views))
        return next((length for length in lengths if length.in_frame or length.metres), Length())

    def _is_decisive(self, recognition: Recognition) -> bool:
        return abs((recognition.novelty or 0) - 0.5) > self._tuning.decisive_margin
