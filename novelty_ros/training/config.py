"""The options of a training."""

from pydantic import Field

from novelty_ros.config.settings import DEFAULT_BACKBONE, ValidatedModel


class TrainConfig(ValidatedModel):
    """The options of `novelty train`. With the pictures, they determine the result."""

    backbone: str = Field(
        default=DEFAULT_BACKBONE,
        min_length=1,
        description="The timm vision transformer or ResNet to start from, by name or folder.",
    )
    blocks: int = Field(
        default=1, ge=1, description="How many of the backbone's last blocks to train."
    )
    size: int | None = Field(
        default=None,
        ge=16,
        le=1024,
        description="The side of the input in pixels, if not the backbone's own.",
    )
    gaussianity: float = Field(
        default=0.3,
        ge=0,
        le=100,
        description="The weight λ of the Gaussianity loss. With 0, that loss is not used.",
    )
    sentry: float = Field(
        default=0,
        ge=0,
        le=100,
        description="The weight of the SENTRY loss on the unlabelled pictures.",
    )
    vat: float = Field(
        default=0,
        ge=0,
        le=100,
        description="The weight of virtual adversarial training on the unlabelled pictures.",
    )
    adversarial: float = Field(
        default=0,
        ge=0,
        le=255,
        description="The initial radius of adversarial training, in grey levels.",
    )
    epochs: int = Field(default=6, ge=1, le=10_000, description="Passes over the pictures.")
    learning_rate: float = Field(
        default=2e-3, gt=0, le=1, description="The peak learning rate of Adam."
    )
    seed: int = Field(
        default=0,
        ge=0,
        lt=2**31,
        description="The seed for the order of the pictures, and for the held-out labels.",
    )
