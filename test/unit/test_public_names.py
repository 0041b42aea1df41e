import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import novelty_ros

ROOT = Path(__file__).parents[2]


def test_the_package_exports_the_names_that_the_manual_lists():
    listed = re.findall(r"^## (\w+)", (ROOT / "docs/reference/python-api.md").read_text(), re.M)
    assert sorted(listed) == sorted(novelty_ros.__all__)
    assert [getattr(novelty_ros, name).__name__ for name in listed] == listed
    with pytest.raises(AttributeError, match="no attribute 'Recognizer'"):
        _ = novelty_ros.Recognizer


def test_importing_the_package_loads_no_library():
    program = "import sys; sys.modules['numpy'] = None; from novelty_ros import NoveltyError"
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode == 0


def test_every_public_class_has_a_docstring():
    undocumented = [
        f"{file.relative_to(ROOT)}: {node.name}"
        for file in (ROOT / "novelty_ros").rglob("*.py")
        for node in ast.parse(file.read_text()).body
        if isinstance(node, ast.ClassDef) and node.name[0] != "_" and not ast.get_docstring(node)
    ]
    assert undocumented == []
