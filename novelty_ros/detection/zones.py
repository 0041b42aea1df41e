"""Loads zones, which are named and fixed areas of the image, from a YAML file."""

import math
from collections import Counter
from functools import cached_property

from pydantic import Field, field_validator, model_validator

from novelty_ros.config.documents import DocumentModel, Text, expand_path, load_document
from novelty_ros.config.shapes import BoxInPixels, PolygonInPixels
from novelty_ros.errors import NoveltyError
from novelty_ros.types.box import Box
from novelty_ros.types.labels import label_key
from novelty_ros.types.shapes import Shape, box_around

MAX_ZONES = 300
"""The stated limit for one file."""


class Zone(DocumentModel):
    """A named box or polygon that does not move in the image."""

    name: Text
    box: BoxInPixels | None = None
    polygon: PolygonInPixels | None = None
    camera: Text | None = None
    """The camera that has this zone. If it is None, every camera has it."""

    @model_validator(mode="after")
    def _check_one_shape(self) -> "Zone":
        if (self.box is None) == (self.polygon is None):
            raise ValueError("give a zone either a `box` or a `polygon`")
        return self

    @cached_property
    def shape(self) -> Shape:
        """The box or the polygon, whichever is given."""
        return self.polygon or Box(*self.box or ())

    @property
    def bounds(self) -> Box:
        """The smallest box around the zone."""
        return box_around(self.shape)


class ZoneFile(DocumentModel):
    """The contents of a zone file."""

    cameras: list[Text] = Field(default=[])
    """The names of all cameras, if some that have zones run elsewhere."""
    zones: list[Zone] = Field(min_length=1, max_length=MAX_ZONES)

    @field_validator("zones")
    @classmethod
    def _names_differ(cls, zones: list[Zone]) -> list[Zone]:
        for camera in {zone.camera for zone in zones}:
            names = Counter(label_key(z.name) for z in zones if z.camera in (None, camera))
            if (most_common := names.most_common(1)[0])[1] > 1:
                raise ValueError(
                    f"{most_common[1]} zones of a camera are called {most_common[0]!r}"
                )
        return zones


def load_zones(path: str, cameras: list[str]) -> dict[str, list[Zone]]:
    """Return each camera's zones. If `path` is empty, there are none.

    Raises NoveltyError if the file is invalid, or if a zone would be lost to a camera's name.
    """
    if not path:
        return {camera: [] for camera in cameras}
    file = _read(path)
    here = f"the cameras here are called {', '.join(map(repr, cameras))}"
    if file.cameras and not set(cameras) <= set(file.cameras):
        raise NoveltyError(f"{path} lists the cameras {', '.join(file.cameras)}, but {here}")
    if unknown := {zone.camera for zone in file.zones if zone.camera} - {*cameras, *file.cameras}:
        raise NoveltyError(
            f"{path} has zones for the camera {min(unknown)!r}, but {here}; "
            "if it runs elsewhere, list all cameras in the file's `cameras`"
        )
    return {camera: [z for z in file.zones if z.camera in (None, camera)] for camera in cameras}


def watched_zones(path: str, cameras: list[str]) -> list[tuple[str, Shape]]:
    """Return the name and shape of all that any camera watches. `cameras` may be empty.

    A camera that has no zone watches its whole picture, whose size is not known here.
    """
    zones = _read(path).zones
    watched = [(zone.name, zone.shape) for zone in zones]
    if cameras:
        all_have_zones = all(load_zones(path, cameras).values())
    else:
        all_have_zones = any(zone.camera is None for zone in zones)
    return watched if all_have_zones else [*watched, ("the picture", Box(0, 0, math.inf, math.inf))]


def _read(path: str) -> ZoneFile:
    return load_document(expand_path(path), ZoneFile, "zone file")
