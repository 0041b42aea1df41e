import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from samples import SPACE, view

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.file_watcher import RuleFileWatcher
from novelty_ros.rules.rule import load_rules
from novelty_ros.store.lessons import Store

ROOT = Path(__file__).parents[2]
HEAD = "rules:\n  - name: it\n"
ZONE = HEAD + "    count: {max: 1}\n    zone: "
CROSSING = HEAD + "    crossing: {max: 1, line: "
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)
)


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "rules.yaml").write_bytes(text.encode(encoding))
        return load_rules(tmp_path / "rules.yaml")

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_reads_the_same(load, encoding):
    clean = ROOT / "config/rules.yaml"
    assert load(clean.read_text().replace("\n", "\r\n"), encoding) == load_rules(clean)


def test_labels_stay_as_typed(load):
    (rule,) = load(HEAD + "    sum: {values: {no: 1, 007: 2, 1.50: 3, null: 4}, max: 1e2}")
    assert (list(rule.kind.values), rule.kind.max) == (["no", "007", "1.50", "null"], 100)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "    cuont: {max: 1}", ":3: `cuont` does not belong here; try `count`"),
        (HEAD + "    count:\n      lable: a\n      max: 1", ":4: .*try `label`"),
        (HEAD + "    count: {max: three}", ":3: max: .*integer.*'three'"),
        (HEAD + "    count: {max: -1}", ":3: max: "),
        (HEAD + "    count: {label: a}", ":3: give either `equals`"),
        (HEAD + "    count: {min: 2, max: 1}", ":3: .*can never hold"),
        (HEAD + "    count: {label: a, state: unknown, max: 1}", ":3: .*matches nothing"),
        (HEAD + "    count: {label: unknown, max: 0}", ":3: .*names a state"),
        (HEAD + "    count: {max: 1, max: 2}", ":3: `max` is given twice"),
        (HEAD + "    count: {max:3}", ":3: `max:3` needs a space"),
        (HEAD + "    count: 3", ":3: count: expected `key: value` pairs"),
        (HEAD + "    count: {max: 1}\n    for: nan", ":4: for: "),
        (HEAD + "    sum: {values: {a: 1, A: 2}, max: 1}", ":3: .*the same label"),
        (HEAD + "    velocity: {max: 1}", ":3: `unit` is missing"),
        (HEAD + "    velocity: {max: 1, unit: mph}", ":3: unit cannot be 'mph'; .*m/s"),
        (HEAD + "    count: {state: Unkown, max: 0}", ":3: .*try `unknown`"),
        (HEAD + "    count: {label: colour=red, max: 0}", ":3: .*is an attribute"),
        (HEAD + "    contains:\n      a: 1\n      b: many", ":5: b: .*integer"),
        (HEAD + "    contains: {a b: 1, a  b: 2}", ":3: .*the same label"),
        (HEAD + "    contains: [a, b]", ":3: contains: expected `key: value` pairs"),
        (HEAD + "    memory: {file: ~seen.yaml}", "cannot read the memory file"),
        (HEAD + '    count: {label: "\\UFFFFFFFF", max: 1}', "cannot read the rule file"),
        (HEAD + "    count: {max: 1}\n    zone: 0, 0, 9, 9", ":4: a zone is a name, or"),
        (HEAD + "    contains:\n      a: 1\n      for: 2", ":3: `for` is indented"),
        (HEAD + "    count: {min: 0}", ":3: .*can never be broken"),
        (HEAD + "    contains: {ignore: unlisted}", ":3: .*can never be broken"),
        (HEAD + "    contains: {a: 1, ignore: unkown}", ":3: .*try `unknown`"),
        (HEAD + "    count: {detected: null, max: 0}", ":3: .*leave the key out"),
        (HEAD + "    count: {detected: \u201cdog\u201d, max: 0}", ":3: .*marks.*write dog"),
        (HEAD + "    count: {detected: 'cat, dog', max: 0}", ":3: .*as a list, .cat, dog."),
        (HEAD + "    count: {detected: dgo, max: 0}\nclasses: [cat, dog]", ":3: .*nearest is dog"),
        (HEAD + "    count: {max: 1}\n    zone: [0, 0, 0.5, 1]", ":4: .*not in fractions"),
        (HEAD + "    count: {max: 1}\n    zone: [-9, 0, 9, 9]", ":4: .*outside the picture"),
        (
            HEAD + "    count: {max: 1}\n    zone: [64, 0, 9, 9]\npicture_size: [64, 48]",
            ":4: .*outside the 64x48 picture",
        ),
        (HEAD + "    count: {label: [], max: 1}", ":3: this list is empty"),
        (HEAD + "    count: {detected: [a, null], max: 1}", ":3: .*leave the key out"),
        (ZONE + "[[0, 0], [9, 9]]", ":4: a polygon has 3 to 100 corners"),
        (ZONE + "[[0, 0], [9, 9], [9, 0], [0, 9]]", ":4: two edges cross at .4.5, 4.5."),
        (ZONE + "[[0, 0], [4, 4], [9, 9]]", ":4: these corners lie on one line"),
        (ZONE + "[[0, 0], [1, 0], [0.5, 1]]", ":4: .*not in fractions"),
        (ZONE + "[[0, 0], [9, 0], [nan, 9]]", ":4: a polygon is a list of corners"),
        (ZONE + "[[-9, 5], [5, -9], [-9, -9]]", ":4: .*outside the picture"),
        (ZONE + "(0, 0), (9, 0), (0, 9)", ":4: a zone is a name, or"),
        (CROSSING + "[0, 5, 9, 5]}", ":3: a line is its two ends"),
        (CROSSING + "[[5, 5], [5, 5]]}", ":3: .*the same point"),
        (CROSSING + "[[0.5, 0], [0.5, 1]]}", ":3: .*not in fractions"),
        (CROSSING + "[[0, 0], [0, 99]]}", ":3: .*or on its edge"),
        (CROSSING + "[[0, 5], [99, 9]], direction: left}", ":3: .*use `up` or `down`"),
        (CROSSING + "[[0, 5], [99, 9]], window: 0}", ":3: window: "),
        (HEAD + "    memory: {}", ":3: give either `seen` or `file`"),
        (HEAD + "    memory: {file: gone.yaml}", "cannot read the memory file .*gone.yaml"),
        (HEAD + "    attribute: {has: {colour: ''}}", ":3: 'colour=' cannot be taught"),
        (HEAD + "    part_of: {part: {label: a}, hole: {}}", ":3: .*try `whole`"),
        (HEAD + "    count: {max: 1}\n    zone: [0, 0, 9]", ":4: a zone is a name, or"),
        (HEAD + "    count: {max: 1}\n    when: {cont: {max: 1}}", ":4: .*try `count`"),
        (
            HEAD,
            ":2: give exactly one of attribute, contains, count, crossing, memory, part_of, sum",
        ),
        (HEAD + "\tcount: {max: 1}", ":3: not valid YAML"),
        (HEAD + "    count: {max: 1}\n  - name: it\n    count: {max: 2}", ":4: an earlier rule"),
        ("rules:\n  - name:\u00a0it\n    count: {max: 1}", "no-break spaces"),
        ("", ":1: `rules` is missing"),
        ("- name: it", ":1: the file: expected"),
        ("[a]: b", "a key must be plain text"),
        ("\0", "not UTF-8 text"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 300_000, "over 256 KiB", id="huge"),
        pytest.param(ALIAS_BOMB, "over 100000 values", id="aliases"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(NoveltyError, match=message):
        load(text)


def test_a_memory_file_is_found_beside_the_rules_and_is_watched_with_them(load, tmp_path):
    (trays := tmp_path / "trays.yaml").write_text("seen:\n  - {no: 1}")
    load(HEAD + "    memory: {file: trays.yaml}")
    watched = RuleFileWatcher(tmp_path / "rules.yaml")
    assert watched.load()[0].kind.seen == [{"no": 1}]
    assert [watched.has_changed() for _ in range(2)] == [False, False]

    trays.write_text("seen:\n  - {no: 1}\n  - {on: -2}")
    assert [watched.has_changed() for _ in range(2)] == [False, True]
    with pytest.raises(NoveltyError, match=r"trays\.yaml:3: on: "):
        watched.load()
    assert not watched.has_changed()
    trays.write_text("seen: [{on: 2}]")
    assert [watched.has_changed() for _ in range(2)] == [False, True]


def test_the_check_command_knows_the_stores_labels(novelty, tmp_path):
    with closing(Store(store := tmp_path / "store.db")) as lessons:
        for label in ("mug", "colour = red"):
            lessons.add(label, [view(0)], SPACE, 0)
    (rules := tmp_path / "rules.yaml").write_text(HEAD + "    attribute: {has: {colour: red}}")
    assert novelty("rules", "check", rules, "--store", store)[:2] == (
        0,
        f"{rules}: 1 rule, and no mistake\n",
    )
    rules.write_text(HEAD + "    contains:\n      Mug: 1\n      mugg: 1")
    assert novelty("rules", "check", rules)[0] == 0
    status, _, stderr = novelty("rules", "check", rules, "--store", store)
    assert (status, stderr) == (1, f"error: {rules}:5: never taught: mugg; did you mean mug?\n")


@pytest.mark.parametrize(
    ("key", "mistake"),
    [
        ("zone: Door", ""),
        ("zone: dor", "no zone called dor; it has door"),
        ("zone: [50, 0, 9, 9]", "outside the zones that perception watches: door"),
        ("camera: rear", ""),
        ("camera: raer", "no camera 'raer'; there is front, rear"),
    ],
)
def test_the_check_command_knows_the_zones_and_cameras(novelty, tmp_path, key, mistake):
    (zones := tmp_path / "zones.yaml").write_text("zones: [{name: door, box: [0, 0, 20, 20]}]")
    (rules := tmp_path / "rules.yaml").write_text(f"{HEAD}    count: {{max: 0}}\n    {key}")
    status, _, stderr = novelty(
        "rules", "check", rules, "--zones", zones, "--cameras", "front,rear"
    )
    assert (status, mistake in stderr) == (bool(mistake), True)


def test_the_kind_in_the_docs_works_from_another_package(tmp_path):
    page = (ROOT / "docs/how-to/own-rule-kind.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", page, re.S)
    (tmp_path / "my_kinds.py").write_text(code)
    (info := tmp_path / "my_kinds-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my_kinds\nVersion: 1")
    (info / "entry_points.txt").write_text("[novelty_ros.rules]\nwidth = my_kinds:Width")
    program = (
        f"import sys; sys.path += [{str(tmp_path)!r}, {str(ROOT / 'test/support')!r}];"
        "import samples;"
        "monitor = samples.monitor_of('{width: {label: mug, max: 5}, zone: [0, 0, 50, 50]}');"
        "print(monitor.check(samples.scene('bolt', 'mug'), 0))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "'violated'>, why='too wide: mug #2', score=1.0, objects=(2,)" in printed.stdout, printed
