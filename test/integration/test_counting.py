import numpy as np
import pytest
from samples import SMALL_BACKBONE, save

from novelty_ros import NoveltyError, Recogniser

RULES = "rules: [{name: door, crossing: {line: [[80, 0], [80, 120]], max: 0}}]"
WALL = np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8).repeat(8, 0).repeat(8, 1)


@pytest.fixture
def rules(tmp_path):
    (path := tmp_path / "rules.yaml").write_text(RULES)
    return path


def test_a_scenario_expects_a_count_and_resets_it(novelty, tmp_path, rules):
    for number in range(24):
        save(tmp_path / f"frames/{number:02}.bmp", WALL)
    (boxes := tmp_path / "boxes.txt").write_text(
        "".join(f"{n + 1},-1,{30 + 8 * min(n, 11)},30,40,60,1\n" for n in range(24))
    )
    (scenario := tmp_path / "scenario.yaml").write_text(
        "reset: [{at: 0.8, rule: door}]\nexpect:\n"
        "- {rule: door, from: 0.7, to: 0.8, is: violated, value: 1}\n"
        "- {rule: door, from: 0.9, is: ok, value: 0}"
    )
    options = ["--detections", boxes, "--fps", 10, "--rules", rules, "--expect", scenario]
    options += ["--backbone", SMALL_BACKBONE, "--no-video", "--out", tmp_path / "report"]
    draft = tmp_path / "draft.yaml"
    status, *printed = novelty("replay", tmp_path / "frames", *options, "--draft", draft)
    assert status == 0, printed
    scenario.write_text(draft.read_text())
    status, *printed = novelty("replay", tmp_path / "frames", *options)
    assert status == 0, printed
    assert "ok: at 0.8 s, reset door" in printed[0]


def test_the_python_api_resets_the_counts_of_a_running_stream(tmp_path, rules):
    with Recogniser(tmp_path / "store.db", backbone=SMALL_BACKBONE) as robot:
        with pytest.raises(NoveltyError, match="no stream is running"):
            robot.reset_counts()
        for _ in robot.stream([WALL], fps=10, rules=rules, regions="frame"):
            robot.reset_counts("door")
            with pytest.raises(NoveltyError, match="there is door"):
                robot.reset_counts("dor")
