"""Select the objects of a scene that a person should be asked to name."""

from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions, Scene, State


def unnamed_ids(scene: Scene, image: Box, min_side: float) -> frozenset[int]:
    """Return the ids of the examined objects that have no label and are clearly visible.

    A box from our own detector must have the area of a square of `min_side` pixels.
    """
    if scene.blind:
        return frozenset()

    def is_clearly_visible(box: Box) -> bool:
        # An object that the edge cuts off is furniture or an arm, or will soon be in full view.
        is_cut_off = (
            scene.regions.has_object_boxes
            and box.count_edges_touching(image)
            and not box.contains_centre_of(image)
        )
        return not (is_cut_off or (scene.regions is Regions.OBJECTS and box.area < min_side**2))

    return frozenset(
        found.id
        for found in scene.objects
        if found.recognition.state in (State.UNKNOWN, State.UNTRAINED)
        and is_clearly_visible(found.box)
    )
