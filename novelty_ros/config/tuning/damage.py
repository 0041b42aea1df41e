"""Tuning values of the inspection for damage. docs/methods.md explains the method.

A patch's distance is its cosine distance to the nearest patch of a label's good examples. An
object's contrast is its largest distance less its median distance.
"""

from dataclasses import dataclass

from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class GoodExampleTuning:
    """How many of the taught crops the model carries. One takes about 25 kB."""

    max_per_label: int = 12
    """Number of crops of one label. Each costs four passes of the network when it is first used."""
    max_total: int = 384
    """Number of crops that the labels share equally. Each label has at least one."""


@dataclass(frozen=True)
class SurfaceTuning:
    """How an object is divided into patches."""

    patches: int = 576
    """Number of patches in the rectangle around the object."""
    patch_px: int = 14
    """Side at which a patch is drawn. It is the network's own, so nothing is scaled twice."""
    margin: float = 0.05
    """Margin on each side of that rectangle, as a fraction of the square root of its area."""
    backdrop: tuple[int, int, int] = (124, 116, 104)
    """The colour around the object. It is ImageNet's mean, which is zero in the network's input."""
    gap_radius: float = 0.1
    """A gap in the mask is filled if no disc of this radius, in the object's sides, fits in it."""
    min_coverage: float = 0.5
    """Fraction of a patch that must be in the object's convex hull for it to be compared."""
    smoothing_patches: float = 0.7
    """Standard deviation of the Gaussian that smooths the map of distances."""


@dataclass(frozen=True)
class ThresholdTuning:
    """The model of good objects' contrasts, and what it assumes before it has seen any."""

    false_alarm_rate: float = 0.01
    """Fraction of good objects whose contrast the model expects to be above the threshold."""
    offset: float = 0.03
    """Added to a contrast before its logarithm is taken, so that tiny ones all count alike."""
    prior_contrast: float = 0.08
    """The typical contrast of a good object of any label."""
    prior_contrast_weight: float = 1
    """Number of held-out examples that this prior is worth."""
    prior_spread: float = 0.22
    """The typical standard deviation of that logarithm within one label."""
    prior_spread_weight: float = 8
    """Number of held-out examples that this prior is worth."""
    coverage_spread: float = 0.4
    """Width of the Gaussian that discounts an example which the others cover better than the
    object. Its unit is the logarithm of the ratio of their median distances."""


@dataclass(frozen=True)
class LeakTuning:
    """When something that looks like a flaw is background that the mask has taken in."""

    body_radius: float = 0.33
    """A spur is out of reach of discs of this fraction of the largest radius that fits the mask."""
    min_share: float = 0.05
    """Fraction of the flaw's box that such spurs must fill with the background's colour."""


@dataclass(frozen=True)
class VisibilityTuning:
    """When too little of an object can be seen to inspect it."""

    min_side_px: float = 40
    """Square root of the mask's area below which an object is too small."""
    max_covered: float = 0.1
    """Fraction of its convex hull that other objects may cover."""
    max_edge_length: float = 0.7
    """Length of its outline that may lie on the picture's edge, in the object's sides."""
    touching_distance: float = 0.04
    """Distance within which another object touches it, in the object's sides."""
    reach: float = 0.12
    """A flaw that peaks this close to such an object or edge may be only that, in the same unit."""
    min_inside: float = 0.8
    """An untaught thing with this fraction of its mask in that hull may be a flaw."""
    max_crumb_area: float = 0.05
    """An untaught thing below this fraction of the object's area is too small to hide it."""
    min_support_ios: float = 0.95
    """A larger object whose box has this fraction of the object's box lies beneath it."""
    max_shape_change: float = 1.2
    """Factor by which its length over its width may differ from every example's. An object that
    differs by more, and touches another, is partly behind that one."""
    max_median_distance: float = 0.2
    """Median distance above which no lesson shows the side that is in view."""
    leaks: LeakTuning = LeakTuning()


@dataclass(frozen=True)
class WatchTuning:
    """When an object in a stream is at rest, and when it is inspected again."""

    rest_ns: int = 3 * SECOND // 10
    """Time for which an object's pixels must have stayed the same."""
    snapshot_interval_ns: int = 9 * SECOND // 10
    """A frame that comes this long after the one before is inspected by itself, like a photo."""
    refresh_ns: int = 30 * SECOND
    """Time after which an object is inspected again, in case of a change too faint to notice."""
    min_mask_iou: float = 0.9
    """IoU with its earlier mask below which an object has to be inspected again."""
    max_cells: int = 48
    """Number of cells along the longer side of the thumbnail that shows a change."""
    min_cell_px: int = 3
    """Side of the smallest cell, over which the camera's noise averages out."""
    min_change: float = 20
    """Grey levels by which a changed cell lies outside the earlier range of the cells around it."""


@dataclass(frozen=True)
class DamageTuning:
    """All tuning values of one inspection."""

    steepness: float = 4
    """The odds of the score are the ratio of the contrast to its threshold, to this power."""
    flaw_extent: float = 0.7
    """A flaw extends as far as its distances exceed the median by this share of the threshold."""
    surface: SurfaceTuning = SurfaceTuning()
    threshold: ThresholdTuning = ThresholdTuning()
    visibility: VisibilityTuning = VisibilityTuning()
