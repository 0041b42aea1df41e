"""Each part's settings, described and checked once. The nodes declare them as parameters."""

from pydantic import BaseModel, ConfigDict, Field

from novelty_ros.scene import Regions

DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
DEVICES = "^(auto|cpu|cuda|cuda:[0-9])$"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    autostart: bool = Field(
        default=True,
        description="Configure and activate at start, with no lifecycle manager.",
    )


class PerceptionSettings(Settings):
    backbone: str = Field(
        default=DEFAULT_BACKBONE,
        min_length=1,
        description="A timm model's name, or a folder with config.json and model.safetensors.",
    )
    device: str = Field(
        default="auto",
        pattern=DEVICES,
        description="Where the backbone runs: auto (CUDA when present), cpu, cuda or cuda:N.",
    )
    regions: Regions = Field(
        default=Regions.FRAME,
        description="Where to look: the whole frame, or another node's detections.",
    )
    camera: str = Field(
        default="",
        description="The camera's name in scenes and verdicts. Empty means the image topic.",
    )


class LearnerSettings(Settings):
    store: str = Field(
        default="",
        description="The file of lessons. Empty means $ROS_HOME/novelty/NAMESPACE/store.db.",
    )
    teachable_for: float = Field(
        default=300.0,
        gt=0,
        le=3600,
        description="Seconds that an id or a frame stays teachable after it was last seen.",
    )


class MonitorSettings(Settings):
    rules: str = Field(default="", description="The rule file. Empty means no rules.")
    timeout: float = Field(
        default=2.0,
        gt=0,
        le=3600,
        description="Seconds without a scene after which a camera's rules are no_data.",
    )
