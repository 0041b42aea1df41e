"""`novelty fetch`"""

from novelty_ros.cli.options import BackboneOption, DetectorOption
from novelty_ros.cli.terminal import say
from novelty_ros.config.settings import DEFAULT_BACKBONE, DEFAULT_DETECTOR, PerceptionSettings


def fetch(
    backbone: BackboneOption = DEFAULT_BACKBONE, detector: DetectorOption = DEFAULT_DETECTOR
) -> None:
    settings = PerceptionSettings.checked(
        {"backbone": backbone, "detector": detector, "device": "cpu"}
    )
    from huggingface_hub.constants import HF_HUB_CACHE

    from novelty_ros.models.engine import InferenceEngine

    InferenceEngine.load(settings)  # As perception will, so that whatever that needs is here.
    say(f"{backbone} and {detector} now load with no network; the cache is {HF_HUB_CACHE}")
