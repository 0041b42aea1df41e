"""`novelty bench`"""

import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from novelty_ros.cli.playback import ReplayConfig, with_replay_config
from novelty_ros.errors import NoveltyError
from novelty_ros.replay.session import ReplaySession
from novelty_ros.replay.timing import StageTimer, peak_memory

if TYPE_CHECKING:
    from novelty_ros.pipeline.stream import Player


@with_replay_config
def bench(
    config: ReplayConfig,
    rules: Annotated[Path | None, typer.Option(metavar="FILE", help="The rule file.")] = None,
    frames: Annotated[int, typer.Option(min=1, help="The most frames to play.")] = 600,
) -> None:
    with ExitStack() as stack:
        session = ReplaySession(config, stack, config.rules(rules))
        stages, began = stages_of(session.player), time.perf_counter()
        times = [at for at, played in islice(session.frames(), frames) if played]
        seconds = time.perf_counter() - began
    if not times:
        raise NoveltyError(f"none of the first {frames} frames could be used")
    backbone = session.player.engine.backbone
    print(*stages.table(len(times)), sep="\n")
    print(
        f"\n{len(times) / seconds:.1f} frames a second on {backbone.device}, {backbone.precision}"
    )
    print(f"{times[-1] / seconds:.2f} times the recording's pace; peak memory {peak_memory()}")


def stages_of(player: "Player") -> StageTimer:
    stages = StageTimer()
    stages.watch("follow the boxes", player.pipeline, "step")
    if player.engine.detector:
        stages.watch("find objects", player.engine.detector, "find_all")
    stages.watch("embed", player.engine.backbone, "views_of")
    stages.watch("take that in", player.pipeline, "complete")
    stages.watch("name and locate", player.pipeline, "scene")
    stages.watch("check the rules", player.monitor, "check")
    stages.watch("all, with decoding", player, "play")
    return stages
