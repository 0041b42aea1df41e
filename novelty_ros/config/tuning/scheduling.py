"""Tuning values of the inference scheduler and its triggers."""

from dataclasses import dataclass

from novelty_ros.config.tuning.detection import MergeTuning, OcclusionTuning
from novelty_ros.config.tuning.models import EmbeddingTuning
from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class ThumbnailTuning:
    """How a box is reduced to a few cells, and how two such thumbnails are compared."""

    side: int = 16
    """Number of cells along each side of a thumbnail."""
    samples_per_cell: int = 3
    """Number of points along each side of a cell that are averaged."""
    contrast_floor: float = 20
    """Grey levels added to a thumbnail's contrast, so that noise on a plain box is no change."""
    min_visible_fraction: float = 0.3
    """A difference is averaged over the visible cells, but over at least this fraction of all."""


@dataclass(frozen=True)
class DetectionTriggerTuning:
    """When the detector runs again. A cell is one pixel of the coarse image."""

    changing_interval_ns: int = 2 * SECOND // 5
    """Time between runs while the image changes. It finds a new object within half a second."""
    still_interval_ns: int = 2 * SECOND
    """Time between runs while nothing has moved since the last run."""
    arm_interval_ns: int = 6 * SECOND // 5
    """Time between runs while only an unknown object moves that reaches in from the edge."""
    min_interval_ns: int = SECOND // 11
    """Time between runs after a sudden change, or before a second look."""
    noise_level: int = 10
    """A cell that changes by no more than this many grey levels has not changed."""
    strong_change_level: int = 25
    """Grey levels above which a cell's change may be a sudden change."""
    motion_kernel_side: int = 9
    """Side, in cells, of the square around a changed cell in which motion explains a change."""
    min_sudden_cells: int = 4
    """Number of strongly changed cells, away from earlier motion, that make a sudden change."""
    scene_cut_fraction: float = 0.5
    """Fraction of strongly changed cells above which a change is sudden, whatever was moving."""


@dataclass(frozen=True)
class ChangeTuning:
    """Which cells of a frame are searched again."""

    side_cells: int = 80
    """Number of cells along the image's longer side."""
    samples_per_cell: int = 4
    """Number of points along each side of a cell that are averaged."""
    noise_level: int = DetectionTriggerTuning.noise_level
    """A cell that differs by no more than this many grey levels has not changed."""
    contrast_share: float = 0.1
    """Share of a cell's local contrast that is added to that level, because edges flicker."""
    object_contrast_share: float = 0.5
    """The share on an object whose thumbnail is unchanged, because its highlights flicker more."""
    max_gain: float = 1.35
    """Factor by which a cell may become lighter or darker through lighting alone."""
    lighting_sigma_cells: float = 2
    """Width of the Gaussian over which such a factor must be smooth. An object has sharp edges."""
    max_background_share: float = 0.2
    """Fraction of a background object, such as a table, that may change without a search of it."""
    max_unexplained_share: float = 0.5
    """The picture has shifted if that leaves at most this fraction of the changed cells."""
    margin_cells: int = 1
    """Number of cells around a changed one that are searched too."""


@dataclass(frozen=True)
class ReembedTriggerTuning:
    """When a tracked object is embedded again.

    The thresholds are thumbnail differences, which are about 1 for unrelated things. A step is the
    difference between consecutive frames. Drift is the difference from the embedded frame.
    """

    changing_interval_ns: int = 3 * SECOND // 10
    """Time between embeddings of an object that keeps changing."""
    moving_interval_ns: int = 3 * SECOND
    """Time between embeddings of an object whose drift is explained by its motion."""
    still_interval_ns: int = 5 * SECOND
    """Time between embeddings of an object whose pixels are the same."""
    identical_interval_ns: int = 60 * SECOND
    """The same if they differ only by a sensor's noise, and the search watches for changes."""
    identical_difference: float = 0.05
    """The difference that a sensor's noise makes."""
    noise_difference: float = 0.13
    """Difference below which nothing has changed."""
    other_object_difference: float = 0.65
    """Difference that two objects of different kinds exceed."""
    max_resting_step: float = 0.065
    """Step below which a stationary object has come to rest, as when a hand has left it."""
    resting_drift: float = 0.3
    """Drift above which an object that has come to rest counts as changed."""
    min_moving_step: float = 0.4
    """Least step that counts as a sudden change of an object whose box has moved."""
    initial_threshold: float = 1.0
    """Step or drift that counts as a change before the object's usual steps are known."""
    usual_step_factor: float = 2.5
    """A change must be this multiple of the object's usual step, which is large for a walker."""
    step_history: int = 9
    """Number of recent steps that are kept. The second largest is the usual step."""
    tolerated_drift_factor: float = 1.3
    """A moving object may drift by this multiple of a drift through which it has kept its id."""
    min_stationary_iou: float = 0.97
    """IoU with its previous box above which an object is stationary: motion explains no change."""
    min_jitter_iou: float = 0.5
    """IoU with the embedded box above which a box may only have jittered around a still object."""
    thumbnail: ThumbnailTuning = ThumbnailTuning()


@dataclass(frozen=True)
class SchedulerTuning:
    """All tuning values of one `InferenceScheduler`."""

    request_interval_ns: int = 2 * SECOND // 5
    """Time after which a request is due even if it has no work, to tell the learner the views."""
    coarse_image_side: int = 80
    """Number of cells along the longer side of the coarse image. The health check uses it too."""
    max_occluded_fraction: float = 0.7
    """A given box that moves is an occluder only if it covers less of a box than this fraction."""
    min_unchanged_box_iou: float = MergeTuning.min_unchanged_box_iou
    """A still object has changed if its IoU with the embedded box is below this."""
    crop_margin: float = EmbeddingTuning.crop_margin
    """The backbone's margin around a box, as a fraction of its size, where occluders are sought."""
    occlusion: OcclusionTuning = OcclusionTuning()
    changes: ChangeTuning = ChangeTuning()
    detection: DetectionTriggerTuning = DetectionTriggerTuning()
    reembed: ReembedTriggerTuning = ReembedTriggerTuning()
