"""Tuning values of the camera pipeline and its runners."""

from dataclasses import dataclass

from novelty_ros.config.tuning.detection import ExternalSourceTuning, MergeTuning
from novelty_ros.config.tuning.fitting import JointTuning
from novelty_ros.config.tuning.geometry import PositionTuning
from novelty_ros.config.tuning.learning import SelfTrainingTuning
from novelty_ros.config.tuning.scheduling import SchedulerTuning
from novelty_ros.config.tuning.search import SearchTuning
from novelty_ros.config.tuning.tracking import FrameTimeTuning, TrackerTuning
from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class TrackClassifierTuning:
    """How the embeddings of one track are combined into one recognition."""

    pooling_window_ns: int = 5 * SECOND
    """Embeddings that are older than the track's latest by more than this are not used."""
    decisive_margin: float = 0.3
    """Distance of a novelty score from 0.5 above which one view overrules the earlier views."""
    joint: JointTuning = JointTuning()


@dataclass(frozen=True)
class ImageHealthTuning:
    """When a camera counts as covered, or as frozen."""

    black_level: int = 25
    """Grey level below which an image is black."""
    white_level: int = 235
    """Grey level above which an image is blown out."""
    max_plain_grain: float = 2.5
    """Local variation, in grey levels, above which a surface has a texture."""
    min_feature_contrast: float = 5
    """Grey levels by which a feature must differ from its surroundings."""
    min_feature_over_grain: float = 6
    """Multiple of the image's local variation by which a feature must stand out."""
    overlay_margin: float = 0.2
    """Fraction of the image, along each edge, in which a camera may draw a clock or a logo."""
    min_text_aspect: float = 2
    """Ratio of width to height from which a feature in that margin may be a line of text."""
    max_surface_difference: float = 10
    """Two images show the same surface if half of their cells differ by at most these levels."""
    min_contrast_kept: float = 0.5
    """An image with less than this fraction of the contrast of an earlier one may be fogged."""

    min_frozen_frames: int = 3
    """Number of identical frames in a row that a frozen camera must have sent."""
    noise_blocks: int = 8
    """Number of blocks along each side of the image, each of which is tested for sensor noise."""
    noise_block_side: int = 16
    """Number of pixels that are sampled along each side of a block."""
    max_noise_step: int = 40
    """Grey levels by which noise may change a pixel from one frame to the next."""
    flicker_over_motion: float = 1.75
    """Pixels that must flicker for each one that moves on. Pure noise gives 2 or more."""
    min_flicker_share: float = 0.02
    """Share of a block's pixels that must flicker besides. Video codecs leave little noise."""
    min_noisy_share: float = 0.25
    """Share of the blocks that must be noisy."""


@dataclass(frozen=True)
class CutTuning:
    """When a change between two coarse images is not motion. A cell is one of their pixels."""

    change_level: int = 20
    """Grey levels, in any channel, above which a cell has changed."""
    search_radius: int = 5
    """How many cells a thing may move between two frames."""
    block_side: int = 5
    """The side in cells of the blocks that are matched."""
    max_residual: float = 0.28
    """A change is motion if the blocks' best matches leave less than this share of it."""
    max_place_residual: float = 0.35
    """The same for one place in a photo. It is higher, because few cells give a noisy share."""
    max_aligned_share: float = 0.5
    """Exposure or the camera has changed if allowing for it leaves this share of changed cells."""
    max_camera_shift: float = 0.25
    """The largest shift of the camera between related frames, in the image's longer side."""
    min_place_cells: int = 6
    """The fewest connected cells that count as a place where something has changed."""
    min_cut_area: float = 0.2
    """The share of the picture that must have changed in a cut."""
    min_cut_edges: float = 0.6
    """The share of each picture's squared gradient that must lie in the changed cells in a cut."""
    min_relit_correlation: float = 0.75
    """If the changed cells' edges correlate at least this well, only the light has changed."""
    min_rearranged_places: int = 3
    """Two photos are unrelated if they differ abruptly in this many places."""
    min_object_contrast: float = 2
    """A place holds an object if it varies this many times as much as the cells around it."""
    steady_motion_frames: int = 3
    """After this many frames of motion in a row, only a surge of change is looked into."""
    surge_ratio: float = 2
    """A surge has this many times as many changed cells as the frame before."""


@dataclass(frozen=True)
class EngineTuning:
    """All tuning values of one `InferenceEngine`, apart from those of its networks."""

    max_missed_distance: float = 0.35
    """An object that the detector missed is kept if its embedding moved less, in backbone radii."""
    merge: MergeTuning = MergeTuning()
    search: SearchTuning = SearchTuning()


@dataclass(frozen=True)
class PipelineTuning:
    """All tuning values of one `CameraPipeline`."""

    min_unnamed_side: float = 32
    """Square root of a detected box's area, in pixels, below which nobody is asked to name it."""
    frame_time: FrameTimeTuning = FrameTimeTuning()
    external_source: ExternalSourceTuning = ExternalSourceTuning()
    position: PositionTuning = PositionTuning()
    tracker: TrackerTuning = TrackerTuning()
    scheduler: SchedulerTuning = SchedulerTuning()
    classifier: TrackClassifierTuning = TrackClassifierTuning()
    image_health: ImageHealthTuning = ImageHealthTuning()
    cuts: CutTuning = CutTuning()


@dataclass(frozen=True)
class CandidateTuning:
    """How views are chosen as candidates for self-training."""

    interval_ns: int = SECOND
    """Shortest time between two candidates, each of which costs three backbone passes."""
    remembered_views: int = 300
    """Number of earlier candidates that a new one must differ from."""
    self_training: SelfTrainingTuning = SelfTrainingTuning()


@dataclass(frozen=True)
class RunnerTuning:
    """Waiting times and queue sizes of the `ThreadedRunner`."""

    idle_inference_s: float = 0.3
    """A frame that no other follows within this time is examined, since a lesson may need it."""
    streaming_frames: int = 10
    """A camera is streaming, and not triggered, once this many frames have come in quick order."""
    max_streaming_interval_s: float = 0.15
    """The longest time between two of those frames."""
    model_wait_s: float = 5.0
    """How long a single picture waits for the learner's first model."""
    max_waiting_pictures: int = 16
    """Number of single pictures that may wait for the networks."""
    max_waiting_queries: int = 16
    """The same for the learner's queries, each of which holds a frame."""
    inspection_steps: int = 8
    """Number of passes of the patch network that an inspection for damage gets in one turn."""
    candidates: CandidateTuning = CandidateTuning()


@dataclass(frozen=True)
class StreamTuning:
    """When the `StreamProcessor` gives up, and how it chooses views for self-training."""

    max_broken_in_a_row: int = 10
    """Number of unusable frames in a row at which a stream of the Python API ends with an error."""
    candidates: CandidateTuning = CandidateTuning()
