"""Edits the text of a valid rule file in place, so that its comments and its layout survive."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from novelty_ros.errors import NoveltyError


def with_rule(text: str, rule: Mapping[str, Any]) -> str:
    """Return the text with a rule added after the others."""
    key, rules = _rules(text)
    if rules.flow_style and rules.value:
        return _replace(text, rules.value[-1].end_mark.index, 0, f", {_inline(rule)}")
    indent = " " * (key.start_mark.column + 2 if rules.flow_style else rules.start_mark.column)
    entries = [f"{_inline(name)}: {_inline(value)}" for name, value in rule.items()]
    lines = f"{indent}- " + f"\n{indent}  ".join(entries) + "\n"
    if rules.flow_style:
        if _compose(text).flow_style:
            return _replace(text, rules.start_mark.index + 1, 0, _inline(rule))
        start = len(text[: rules.start_mark.index].rstrip(" "))
        text = _replace(text, start, rules.end_mark.index - start, "")
        return _insert_after_line(text, start, lines)
    return _insert_after_line(text, _end(rules), f"\n{lines}")


def without_rule(text: str, index: int) -> str:
    """Return the text without one rule. Comments on lines of their own around it stay."""
    key, rules = _rules(text)
    rule = _own_entry(rules, index)
    start = text.rfind("\n", 0, text.rindex("-", 0, rule.start_mark.index)) + 1
    end = text.find("\n", _end(rule)) + 1 or len(text)
    if start >= 2 and text[start - 2] == "\n" and text[end : end + 1] in ("", "\n"):
        start -= 1  # Its blank line goes too.
    text = _replace(text, start, end - start, "")
    return (
        text
        if len(rules.value) > 1
        else _replace(text, text.index(":", key.end_mark.index), 1, ": []")
    )


def with_zone(text: str, index: int, zone: list[int] | list[list[int]]) -> str:
    """Return the text with one rule's zone set to a box or a polygon."""
    rule = _own_entry(_rules(text)[1], index)
    for key, value in rule.value:
        if key.value == "zone" and value.start_mark.index >= key.end_mark.index:
            start = key.end_mark.index
            return _replace(text, start, _end(value) - start, f": {_inline(zone)}")
    if rule.flow_style:
        return _replace(text, _end(rule.value[-1][1]), 0, f", zone: {_inline(zone)}")
    line = f"{' ' * rule.value[0][0].start_mark.column}zone: {_inline(zone)}\n"
    return _insert_after_line(text, _end(rule), line)


def first_lines(text: str) -> list[int]:
    """Return the number of the line on which each rule starts."""
    return [rule.start_mark.line + 1 for rule in _rules(text)[1].value]


def _compose(text: str) -> yaml.MappingNode:
    root = yaml.compose(text, yaml.BaseLoader)
    assert isinstance(root, yaml.MappingNode)
    return root


def _rules(text: str) -> tuple[yaml.Node, yaml.SequenceNode]:
    """Return the key `rules` and its list."""
    return next((key, value) for key, value in _compose(text).value if key.value == "rules")


def _own_entry(rules: yaml.SequenceNode, index: int) -> yaml.MappingNode:
    if rules.flow_style:
        raise NoveltyError("these rules are a list in brackets; change them in the file's text")
    rule: yaml.MappingNode = rules.value[index]
    return rule


def _end(node: yaml.Node) -> int:
    """Return the index after a node's last character. A block's own end is at the next entry."""
    if isinstance(node, yaml.ScalarNode):
        return int(node.end_mark.index) - (node.style in ("|", ">"))
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        return max(map(_end, node.value[-1]))  # The marks of an alias are those of its anchor.
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return max(map(_end, node.value))
    return int(node.end_mark.index)


def _inline(value: object) -> str:
    """Return a value as YAML on one line. Only text that needs quotes gets them."""
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_inline(k)}: {_inline(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str) and value[:1].isalnum() and value.replace(" ", "").isalnum():
        return value.strip()
    return json.dumps(value, ensure_ascii=False)


def _replace(text: str, start: int, length: int, new: str) -> str:
    return text[:start] + new + text[start + length :]


def _insert_after_line(text: str, index: int, lines: str) -> str:
    text += "" if text.endswith("\n") else "\n"
    return _replace(text, text.index("\n", index) + 1, 0, lines)
