"""The options of a training."""

from pydantic import Field

from novelty_ros.config.settings import DEFAULT_BACKBONE, ValidatedModel


class TrainConfig(ValidatedModel):
    """The options of `novelty train`. With the pictures, they determine the result."""

    backbone: str = Field(
        default=DEFAULT_BACKBONE,
        min_length=1,
        description="To start from: a timm vision transformer or ResNet, by name or folder.",
    )
    blocks: int = Field(default=1, ge=1, description="How many of its last blocks to train.")
    size: int | None = Field(
        default=None, ge=16, le=1024, description="Another side for its input, in pixels."
    )
    gaussianity: float = Field(
        default=0.3,
        ge=0,
        le=100,
        description="The weight λ of the Gaussianity loss. 0 leaves cross-entropy alone.",
    )
    sentry: float = Field(
        default=0,
        ge=0,
        le=100,
        description="The weight of selective entropy on unlabelled pictures.",
    )
    vat: float = Field(
        default=0, ge=0, le=100, description="The weight of virtual adversarial training on them."
    )
    adversarial: float = Field(
        default=0, ge=0, le=255, description="Adversarial training's first radius, in grey levels."
    )
    epochs: int = Field(default=6, ge=1, le=10_000, description="Passes over the pictures.")
    learning_rate: float = Field(default=2e-3, gt=0, le=1, description="Adam's, at its peak.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="For order, and for the trial.")
