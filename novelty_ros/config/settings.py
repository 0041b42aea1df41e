"""The settings of each node, with their descriptions and limits. They are its ROS parameters."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from enum import Enum
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
)

from novelty_ros.errors import NoveltyError
from novelty_ros.types.scene import MAX_CAMERAS, Regions

DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
DEVICES = "^(auto|cpu|cuda|cuda:[0-9])$"
DEFAULT_DETECTOR = "facebook/detr-resnet-50"
DEFAULT_SEGMENTER = "facebook/sam2.1-hiera-tiny"
DEFAULT_FIXED_FRAME = "odom"
DEFAULT_FALSE_ALARM_RATE = 0.05
MQTT_PASSWORD_VARIABLE = "NOVELTY_MQTT_PASSWORD"

_BROKER = re.compile(
    r"((?P<scheme>mqtts?)://)?"
    r"(?P<place>(([\w-]{1,63}\.)*[\w-]{1,63}|\[[\w:.%]+\])(:\d+)?)/?",
    re.ASCII,
)

C = TypeVar("C", bound="ValidatedModel")
S = TypeVar("S", bound="Settings")


def _split_at_commas(names: object) -> object:
    """Split text at commas. ROS cannot read an empty list from a file, so text is accepted too."""
    return names.split(",") if isinstance(names, str) else names


def _strip_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, names)))


def _check_camera_names(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names) or len(names) > MAX_CAMERAS:
        raise ValueError(f"give up to {MAX_CAMERAS} names, each once")
    if not all(re.fullmatch("[A-Za-z](_?[A-Za-z0-9])*", name) for name in names):
        raise ValueError("a name must be valid as part of a topic name, such as front_left")
    return names


def _check_broker(address: str) -> str:
    """Return a broker's address with its scheme, which is optional for plain MQTT."""
    if not address:
        return ""
    if "@" in address:
        raise ValueError(
            f"give the user as mqtt_user, and the password in {MQTT_PASSWORD_VARIABLE}"
        )
    if not (match := _BROKER.fullmatch(address)):
        raise ValueError("it is no broker's address")
    address = f"{match['scheme'] or 'mqtt'}://{match['place']}"
    if urlsplit(address).port == 0:  # This raises ValueError for a port or an IPv6 address.
        raise ValueError("the port is 0")
    return address


def _check_mqtt_topic(topic: str) -> str:
    if topic.startswith("$") or {"+", "#"} & set(topic) or not topic.isprintable():
        raise ValueError("it may not start with $, nor have +, # or a control character")
    if topic and "" in topic.split("/"):
        raise ValueError("it may have a slash only between two names")
    return topic


Names = Annotated[
    tuple[str, ...],
    BeforeValidator(_split_at_commas),
    AfterValidator(_strip_names),
    PlainSerializer(", ".join),
]
"""A list of names, which may be given as text with commas between them."""
CameraNames = Annotated[Names, AfterValidator(_check_camera_names)]


class Scoring(str, Enum):
    """The choice of novelty scorer. The scorers are in `learning/scorers/`."""

    RELATIVE = "relative"
    MAHALANOBIS = "mahalanobis"
    KNFST = "knfst"


class Kernel(str, Enum):
    """The choice of kernel function for the KNFST scorer."""

    GAUSSIAN = "gaussian"
    INTERSECTION = "intersection"
    EXPONENTIAL = "exponential"


class ValidatedModel(BaseModel):
    """The base class for frozen options whose errors name the option and give its description."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls: type[C], values: dict[str, Any]) -> C:
        """Create an instance, or raise NoveltyError for the first invalid value.

        Each value is checked separately. `Settings.check_together` checks their combination.
        """
        try:
            return cls.model_validate(values)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            name, problem = str(error["loc"][0]), error["msg"].removeprefix("Value error, ")
            value = cls.without_secrets(name, error["input"])
            raise NoveltyError(
                f"the parameter {name} cannot be {value!r}: {problem}. "
                f"{cls.model_fields[name].description}"
            ) from invalid

    @classmethod
    def without_secrets(cls, name: str, value: Any) -> Any:
        """Return a setting's value as it may be shown. A bad value stays bad."""
        return value


class Settings(ValidatedModel):
    """The settings that every node has."""

    autostart: bool = Field(
        default=True,
        description="Configure and activate at start, with no lifecycle manager.",
    )

    @classmethod
    def refuse_misspelt(cls, given: str, unset: Iterable[str]) -> None:
        """Raise NoveltyError if an unknown name looks like a typo of one of the `unset` names."""
        near = sorted(name for name in unset if abs(len(name) - len(given)) <= 1)
        if meant := get_close_matches(given, near, n=1, cutoff=0.8):
            raise NoveltyError(f"there is no parameter {given!r}; did you mean {meant[0]!r}?")

    def overridden(self: S, **values: Any) -> S:
        """Return a copy with those of the values that are not None. Raises NoveltyError."""
        given = {name: value for name, value in values.items() if value is not None}
        settings = self.checked(self.model_dump() | given)
        settings.check_together()
        return settings

    def check_together(self) -> None:
        """Raise NoveltyError if the values contradict each other.

        This is separate from `checked`, so that a node's parameters can be corrected one at a time.
        """


class PerceptionSettings(Settings):
    """The parameters of the perception node."""

    backbone: str = Field(
        default=DEFAULT_BACKBONE,
        min_length=1,
        description="A timm model's name, or a folder with config.json and model.safetensors.",
    )
    device: str = Field(
        default="auto",
        pattern=DEVICES,
        description="Where the networks run: auto (CUDA when present), cpu, cuda or cuda:N.",
    )
    regions: Regions = Field(
        default=Regions.OBJECTS,
        description="What to classify: objects, zones, the whole frame, or external detections.",
    )
    detector: str = Field(
        default=DEFAULT_DETECTOR,
        min_length=1,
        description="The object detector: a Hugging Face model's name, or its folder.",
    )
    segmenter: str = Field(
        default=DEFAULT_SEGMENTER,
        min_length=1,
        description="The SAM 2 model that outlines objects: its Hugging Face name, or its folder.",
    )
    zones: str = Field(
        default="",
        description="The zone file. Objects outside its zones are left out.",
    )
    min_depth: float = Field(
        default=0.0, ge=0, description="Objects nearer than this many metres are left out."
    )
    max_depth: float = Field(
        default=0.0,
        ge=0,
        description="Objects farther than this many metres are left out. 0 means no limit.",
    )
    fixed_frame: str = Field(
        default=DEFAULT_FIXED_FRAME,
        min_length=1,
        description="The TF frame in which positions and velocities are given.",
    )
    on_ground: Names = Field(
        default=(),
        description="Labels or detector classes, or * for all, that are located on the ground.",
    )
    ground_height: float = Field(
        default=0.0, description="The ground's z in the fixed frame, in metres."
    )
    cameras: CameraNames = Field(
        default=(),
        description="The cameras' names. Empty means one camera, named after its topic.",
    )
    hub: str = Field(
        default="",
        pattern="^(/|(/[A-Za-z_][A-Za-z0-9_]*)*)$",
        description="The namespace of the learner and monitor, if perception nodes share them.",
    )
    frozen_after: float = Field(
        default=5.0,
        ge=0,
        description="Seconds of identical images after which a camera is frozen. 0 means never.",
    )
    compressed_overlay_rate: float = Field(
        default=5.0,
        ge=0.01,
        le=1000,
        description="The highest rate of novelty/overlay/compressed, in images per second.",
    )

    def check_together(self) -> None:
        """Raise NoveltyError if the regions, zones, depth range or hub do not fit together."""
        if self.regions is Regions.ZONES and not self.zones:
            raise NoveltyError("regions is zones, so `zones` must name a zone file")
        if self.regions is Regions.FRAME and self.zones:
            raise NoveltyError("a whole frame has no zones; set regions to zones or objects")
        if (self.min_depth or self.max_depth) and not self.regions.has_object_boxes:
            raise NoveltyError("a depth range picks among objects; set regions to objects")
        if self.hub and not self.cameras:
            raise NoveltyError("with a hub, `cameras` must give this node's cameras their names")
        if 0 < self.max_depth <= self.min_depth:
            raise NoveltyError("max_depth must be more than min_depth")


class LearnerSettings(Settings):
    """The parameters of the learner node."""

    store: str = Field(
        default="",
        description="The file of lessons. Empty means $ROS_HOME/novelty/NAMESPACE/store.db.",
    )
    false_alarm_rate: float = Field(
        default=DEFAULT_FALSE_ALARM_RATE,
        ge=0.001,
        le=0.5,
        description="The share of pictures in which a taught thing may be unknown, 0.001 to 0.5.",
    )
    scorer: Scoring = Field(
        default=Scoring.RELATIVE,
        description="The method that scores novelty: relative, mahalanobis or knfst.",
    )
    kernel: Kernel = Field(
        default=Kernel.GAUSSIAN,
        description="The kernel of the knfst scorer: gaussian, intersection or exponential.",
    )
    self_training: bool = Field(
        default=False,
        description="Also learn unlabelled views of taught things, when the model is confident.",
    )
    max_unknowns: int = Field(
        default=100,
        ge=1,
        le=1000,
        description="How many groups of unknowns may wait for a name, up to 1000.",
    )
    teachable_for: float = Field(
        default=300.0,
        gt=0,
        le=3600,
        description="Seconds that an id or a frame stays teachable after it was last seen.",
    )


class PanelSettings(Settings):
    """The parameters of the panel node."""

    panel_host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="The address to listen on. Any but a loopback address requires a token.",
    )
    panel_port: int = Field(
        default=8642,
        ge=0,
        le=65535,
        description="The port to listen on. 0 means any free one.",
    )


class MonitorSettings(Settings):
    """The parameters of the monitor node."""

    rules: str = Field(
        default="", description="The rule file. It may be changed while running. Empty means none."
    )
    detections: str = Field(
        default="",
        description="A detector's Detection2DArray topic, to judge instead of perception's scenes.",
    )
    cameras: CameraNames = Field(
        default=(),
        description="The expected cameras. If one never sends a scene, its rules are no_data.",
    )
    timeout: float = Field(
        default=2.0,
        gt=0,
        le=3600,
        description="Seconds without a scene after which a camera's rules are no_data.",
    )
    mqtt_broker: Annotated[str, AfterValidator(_check_broker)] = Field(
        default="",
        description="The MQTT broker: HOST[:PORT], or mqtts://HOST[:PORT] for TLS. Empty is none.",
    )
    mqtt_topic: Annotated[str, AfterValidator(_check_mqtt_topic)] = Field(
        default="",
        max_length=200,
        description="The start of every MQTT topic. Empty means NAMESPACE/novelty.",
    )
    mqtt_user: str = Field(
        default="",
        max_length=1000,
        description=f"The user's name at the broker. The password is in ${MQTT_PASSWORD_VARIABLE}.",
    )
    mqtt_ca_file: str = Field(
        default="",
        description="The certificate of the broker's authority. Empty means the system's.",
    )

    @classmethod
    def without_secrets(cls, name: str, value: Any) -> Any:
        """Hide a user and a password that were written into the broker's address."""
        if name == "mqtt_broker" and "@" in str(value):
            return f"***@{str(value).rpartition('@')[2]}"
        return value

    def check_together(self) -> None:
        """Raise NoveltyError if a certificate is given for a connection that would not use it."""
        if self.mqtt_ca_file and self.mqtt_broker.startswith("mqtt://"):
            raise NoveltyError("mqtt_ca_file is for TLS, so mqtt_broker must start with mqtts://")
