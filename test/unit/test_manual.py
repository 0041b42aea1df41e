import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.*?\]\((.*?)\)", (ROOT / "README.md").read_text(), re.M))
    assert listed == {str(page.relative_to(ROOT)) for page in PAGES} - {"README.md"}


def test_the_architecture_names_only_classes_and_methods_that_exist():
    members = {
        node.name: {item.name for item in node.body if isinstance(item, ast.FunctionDef)}
        for file in (ROOT / "novelty_ros").rglob("*.py")
        for node in ast.parse(file.read_text()).body
        if isinstance(node, ast.ClassDef)
    }
    page = (ROOT / "docs/architecture.md").read_text()
    named = re.findall(r"`([A-Z][a-z]\w*)(?:\.(\w+))?`", page)
    assert len(named) > 40
    assert [name for name, _ in named if name not in members] == []
    assert [(name, method) for name, method in named if method not in {"", *members[name]}] == []
