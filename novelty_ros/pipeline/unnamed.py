"""Which objects of a scene are worth asking a person to name."""

from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions, Scene, State

SMALLEST = 32
"""The root of the area, in pixels, under which a box of the finder's is mostly a smudge."""


def unnamed_ids(scene: Scene, image: Pixels) -> frozenset[int]:
    """The ids of those that were examined, have no name, and can be seen well enough."""
    if scene.blind:
        return frozenset()
    whole = Box.around(image)

    def is_well_seen(box: Box) -> bool:
        # What the edge cuts off is furniture or an arm, or will soon be in full view.
        aside = scene.regions.move and box.sides_on_edge_of(whole) and not box.holds(whole)
        return not (aside or (scene.regions is Regions.OBJECTS and box.area < SMALLEST**2))

    return frozenset(
        found.id
        for found in scene.objects
        if found.recognition.state in (State.UNKNOWN, State.UNTRAINED) and is_well_seen(found.box)
    )
