"""Tuning values of the search for objects, and of the cutouts and patches that it rests on.

A patch is one cell of DINOv2's feature map. Similarities are cosines between patch features.
docs/methods.md explains the search, and says on which pictures the values were chosen.
"""

from dataclasses import astuple, dataclass

from novelty_ros.config.tuning.models import versioned_checksum

CUTOUT_VERSION = 1
"""The version of the code that computes cutouts and patches. Raise it if their values change."""


@dataclass(frozen=True)
class CutoutTuning:
    """Every value that shapes a cutout's embedding or a lesson's patches.

    A change to any of them changes `identifier`, and stores then derive these again by themselves.
    """

    side_px: int = 84
    """Side of the square cutout for the default backbone. Larger ones were no more accurate."""
    margin: float = 0.075
    """Margin on each side of the object, as a fraction of its length."""
    colour_share: float = 0.5
    """Fraction of the embedding's squared length that is colour."""
    layout_share: float = 0.025
    """Fraction that is an upright thumbnail. It is enough to tell 6 from 9, but not to reject."""
    layout_side: int = 8
    """Number of cells along each side of that thumbnail."""
    layout_floor: float = 5
    """Grey levels added to its contrast, so that the noise on a plain object counts for little."""
    hue_bins: int = 32
    """Number of hues. Each has a pale and a vivid bin, and there are two more bins for greys."""
    grey_saturation: float = 0.1
    """Saturation, from 0 to 1, below which a pixel counts only as grey."""
    pale_saturation: float = 0.35
    """Saturation at which a pixel counts only as pale."""
    vivid_saturation: float = 0.7
    """Saturation above which a pixel counts only as vivid."""
    window_patches: int = 1000
    """Number of patches into which a window of a frame is divided."""
    crop_patches: int = 100
    """The same for a crop with no scene around it. Its object then has a typical size."""
    object_prototypes: int = 16
    """Number of k-means centres that summarise an object's patches."""
    background_prototypes: int = 128
    """The same for the background of one picture."""
    zoomed_background_prototypes: int = 48
    """The same for each zoomed window of that picture."""

    @property
    def colour_dimensions(self) -> int:
        """The number of values at the end of the embedding that are its colour histogram."""
        return 2 * self.hue_bins + 2

    @property
    def identifier(self) -> str:
        """The compatibility key of these values and `CUTOUT_VERSION`, such as "v1-1a2b3c4d"."""
        return versioned_checksum(CUTOUT_VERSION, astuple(self))


@dataclass(frozen=True)
class PatchBankTuning:
    """Which of the lessons' patches the model keeps, and how a patch is compared with them."""

    max_object_patches: int = 3072
    """Number of object patches in the model. The labels share it equally."""
    min_patches_per_label: int = 4
    """Each label keeps this many patches, however many labels there are."""
    max_background_patches: int = 4096
    """Number of background patches in the model. The most similar pictures make room for others."""
    neighbours: int = 3
    """A patch's similarity to a set of patches is its mean cosine to this many nearest ones."""
    same_thing_distance: float = 0.13
    """Patches within this cosine distance of a background patch show that very thing."""
    override_similarity: float = 0.92
    """A background patch that is this similar to a taught object's patch is not background."""


@dataclass(frozen=True)
class PatchGridTuning:
    """Where one patch stands in for a square of them."""

    unchanged_side: int = 4
    """Side of that square, in patches, where nothing has changed since the last search."""
    context_patches: int = 1
    """Number of patches around a change that need features of their own too."""


@dataclass(frozen=True)
class ZoomTuning:
    """How a frame is divided into windows, where the taught objects are small."""

    min_object_patches: float = 2
    """An object that is fewer patches across than this needs a closer look."""
    window_share: float = 0.56
    """Side of each of a window's four overlapping parts, as a fraction of the window's side."""
    min_window_px: float = 200
    """Square root of a window's area below which a closer look would show nothing more."""
    max_depth: int = 2
    """Number of times that a frame may be divided."""
    focus_margin: float = 0.06
    """The segmenter sees this fraction of a window's sides around what has changed."""
    min_focus_side: float = 0.5
    """It sees at least this fraction of each side."""
    outline_factor: float = 2
    """A teacher's box is outlined from close enough to resolve an object this much smaller."""


@dataclass(frozen=True)
class SpotTuning:
    """What counts as a spot of another colour."""

    samples_per_patch: int = 4
    """Number of points along each side of a patch at which the colour is compared."""
    surround_patches: int = 6
    """Side of the square whose median colour a point is compared with."""
    min_contrast: float = 25
    """Grey levels by which a spot differs from that median."""
    max_side_patches: float = 4
    """The box around a spot is used as a prompt if it is no longer than this."""


@dataclass(frozen=True)
class LightingTuning:
    """When a mask may be a shadow or a light patch. A gain is its brightness over that around."""

    band_share: float = 0.08
    """Width of the band along the outline that is ignored, as a fraction of the mask's side."""
    min_gain: float = 0.35
    """A darker mask is an object."""
    max_gain: float = 1.8
    """So is a lighter one."""
    max_tint: float = 1.15
    """Ratio of the largest to the smallest gain of the three channels."""
    max_unevenness: float = 1.25
    """Ratio of the mask's bright pixels to its dark ones."""


@dataclass(frozen=True)
class HeatTuning:
    """Which patches are worth a prompt. Heat is the similarity to a label less that to the rest."""

    min_heat: float = -0.02
    """Heat above which a patch may be a part of a taught object."""
    min_zoom_heat: float = -0.02
    """Heat that some patch of a window needs before that window is searched closely."""
    border_share: float = 0.1
    """A patch is a surface if it resembles this fraction of the patches on the window's border."""
    surface_similarity: float = 0.5
    """Similarity to the border below which a patch stands out."""
    sure_surface_similarity: float = 0.7
    """Similarity to the border above which a patch adds almost nothing to a mask's salience."""
    min_background_similarity: float = 0.69
    """Similarity to the taught background above which a patch is of a kind that occurs there."""
    min_distinct_contrast: float = 0.35
    """Cosine distance from the patches around it above which a mask needs a closer match."""
    max_distance_ratio: float = 2.2
    """Such a mask may be this many times as far from the background as the rest of the window."""
    min_contrast: float = 0.2
    """Cosine distance from the patches around it that an untaught object needs."""
    min_lighting_contrast: float = 0.45
    """The same for one that has the colours of a shadow or of a patch of light."""
    max_surface_over_contrast: float = 0.22
    """Its similarity to the border may exceed that distance by this much."""
    min_blob_patches: int = 4
    """Number of connected patches of one label whose bounding box is used as a prompt."""
    min_blob_heat: float = 0.05
    """Heat that the hottest of those patches needs."""
    spots: SpotTuning = SpotTuning()
    lighting: LightingTuning = LightingTuning()


@dataclass(frozen=True)
class SelectionTuning:
    """Which of the segmenter's masks are objects. Quality is its predicted IoU, from 0 to 1."""

    min_area_px: int = 6
    """A mask of fewer pixels than this shows nothing that could be recognised."""
    min_quality: float = 0.5
    """Quality below which a mask is not considered."""
    min_mean_heat: float = -0.08
    """Mean heat below which a mask is not compared with the labels."""
    quality_weight: float = 3
    """Weight of the quality in a mask's rank. The logarithm of its novelty ratio has weight -1."""
    heat_weight: float = 3
    """Weight of its mean heat."""
    completeness_weight: float = 1
    """Weight of its completeness: the fraction that it covers of the hot area in which it lies."""
    typical_completeness: float = 0.7
    """The completeness that is assumed for a mask which is too small to measure it."""
    completeness_patches: float = 6
    """Area, in patches, from which the measured completeness counts in full."""
    smallness_weight: float = 1.2
    """Weight of the logarithm of how much smaller the mask is than its label's typical size."""
    min_prior_rank: float = 2.5
    """Rank, apart from its novelty, that a mask needs in order to be compared with the labels."""
    max_match_gain: float = 0.8
    """What a low novelty may add to that rank. A mask that is beaten even so is not compared."""
    decisive_quality: float = 0.88
    """With this quality and the next two values, no better mask of the same object is sought."""
    decisive_completeness: float = 0.7
    """The completeness that such a mask needs."""
    decisive_novelty: float = 0.25
    """The novelty that such a mask must be below."""
    max_overlap: float = 0.4
    """Two masks are one object if they share more than this fraction of the smaller one."""
    max_nested_ios: float = 0.8
    """A poor untaught mask is a part of another object if this much of its box is in that one's."""
    max_part_share: float = 0.25
    """A doubtful mask up to this fraction of a taught one that it touches may be its part."""
    min_part_heat: float = 0.05
    """The mean heat of that label which such a part needs."""
    salience_quality_power: float = 3
    """An untaught mask's salience is multiplied by its quality to this power."""
    named_factor: float = 1.5
    """Factor on the salience of a good mask inside the frame that the detector has named."""
    same_box_iou: float = 0.5
    """IoU above which two boxes show the same object."""
    same_piece_iou: float = 0.85
    """IoU above which a mask is one of the separate pieces of another."""
    min_unknown_quality: float = 0.8
    """Quality that a mask needs if neither a lesson nor the detector supports it."""
    min_supported_quality: float = 0.55
    """The same if the detector has named it, or in a place whose background was taught."""
    min_unknown_patches: float = 0.4
    """Area, in patches, that it needs."""
    max_unknown_area: float = 0.5
    """Fraction of the frame above which an untaught mask is a surface."""
    max_rim_width: float = 0.02
    """An untaught mask must reach farther into the frame than this fraction of its longer side."""


@dataclass(frozen=True)
class TouchingPartsTuning:
    """When a mask with a label is checked for being two objects that touch."""

    min_size_ratio: float = 2**0.25
    """Ratio to the label's typical size, halfway to that of two, from which it is checked."""
    clear_novelty: float = 0.02
    """Each of the two must have a lower novelty than the whole, or than this."""
    min_quality: float = 0.8
    """Quality that the mask of each of the two needs."""
    min_share: float = 0.25
    """Fraction of the mask that each of the two must cover, and must leave to the other."""
    max_shared: float = 0.1
    """Fraction of the mask that the two may have in common."""


@dataclass(frozen=True)
class SearchTuning:
    """All tuning values of the search."""

    max_label_prompts: int = 20
    """Number of prompts at hot patches of one window, besides those that find a clear object."""
    max_unknown_prompts: int = 40
    """Number of prompts at patches that stand out, but resemble no label."""
    max_refining_prompts: int = 16
    """Number of boxes of doubtful objects with which it is prompted again."""
    min_pair_ios: float = 0.05
    """IoS of two doubtful objects' boxes above which they may be parts of one object."""
    tried_neighbour_factor: float = 0.5
    """Factor on the priority of the patches next to an untaught prompt, to spread the prompts."""
    min_named_iou: float = 0.7
    """IoU with a detector's box above which a mask is the object that the detector has named."""
    max_quality_over_stability: float = 0.25
    """A mask's quality is at most its stability plus this, since ragged masks are overrated."""
    max_hole_share: float = 0.02
    """A hole in a mask is filled if it is smaller than this fraction of the mask."""
    duplicate_iou: float = 0.85
    """IoU above which a mask repeats an earlier one."""
    min_quality_gain: float = 0.1
    """Such a mask is still judged if its quality is higher by this."""
    covering_quality: float = 0.6
    """Quality above which a mask is good enough to spare its patches a prompt."""
    max_size_ratio: float = 2
    """A mask that is this many times its label's typical size may be a group, and spares none."""
    box_quality_weight: float = 0.5
    """Weight of a mask's quality when it is chosen for a box. Its IoU with the box has weight 1."""
    min_box_fill: float = 0.25
    """IoU with the box below which that mask is rejected, and the whole box is the mask."""
    min_pointed_quality: float = 0.85
    """A teacher's point means the largest mask with at least this fraction of the best quality."""
    min_fragment_share: float = 0.15
    """A mask's fragments are dropped if they are smaller than this fraction of the largest."""
    covered_share: float = 0.15
    """A patch needs no prompt once a good mask covers this fraction of it."""
    max_background_outliers: int = 64
    """Number of patches, besides its k-means centres, that a picture of background alone keeps."""
    cutout: CutoutTuning = CutoutTuning()
    grid: PatchGridTuning = PatchGridTuning()
    zoom: ZoomTuning = ZoomTuning()
    heat: HeatTuning = HeatTuning()
    selection: SelectionTuning = SelectionTuning()
    touching_parts: TouchingPartsTuning = TouchingPartsTuning()
