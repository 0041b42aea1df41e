import re
from pathlib import Path

import pytest

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.rule import load_rules

ROOT = Path(__file__).parents[1]
HEAD = "rules:\n  - name: it\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "rules.yaml").write_bytes(text.encode(encoding))
        return load_rules(tmp_path / "rules.yaml")

    return load


def test_the_examples_in_the_docs_load(load):
    examples = re.findall(r"```yaml\n(rules:.*?)```", (ROOT / "docs/rules.md").read_text(), re.S)
    assert examples
    assert all(map(load, examples))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_reads_the_same(load, encoding):
    clean = ROOT / "config/rules.yaml"
    assert load(clean.read_text().replace("\n", "\r\n"), encoding) == load_rules(clean)


def test_labels_stay_as_typed(load):
    (rule,) = load(HEAD + "    sum: {values: {no: 1, 007: 2, 1.50: 3, null: 4}, max: 1e2}")
    assert (list(rule.sum.values), rule.sum.max) == (["no", "007", "1.50", "null"], 100)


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
        (HEAD + "    velocity: {max: 1, unit: mph}", ":3: unit: .*px/s"),
        (HEAD, ":2: give exactly one of count, sum, velocity"),
        (HEAD + "\tcount: {max: 1}", ":3: not valid YAML"),
        ("rules: [{name: a, count: {max: 1}}, {name: a, count: {max: 2}}]", "2 rules are called"),
        ("rules:\n  - name:\u00a0it\n    count: {max: 1}", "no-break spaces"),
        ("", ":1: `rules` is missing"),
        ("- name: it", ":1: the file: expected"),
        ("[a]: b", "a key must be plain text"),
        ("\0", "not UTF-8 text"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 300_000, "over 256 KiB", id="huge"),
        pytest.param(LAUGHS, "over 100000 values", id="aliases"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(NoveltyError, match=message):
        load(text)
