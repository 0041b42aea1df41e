"""The manual's links, generated pages and examples."""

import ast
import re
import shlex
from pathlib import Path

import pytest
import yaml

import docgen
from docgen.commands import all_commands
from docgen.python_api import PUBLIC_MEMBERS
from novelty_ros.rules.rule import load_rules

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    """The anchors that a Git host makes. `make docs` checks those that MkDocs makes."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def command_lines(start):
    """The words of each command in the manual's shell examples that begins with `start`."""
    scripts = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(f"^{start} .*", scripts, re.M)]


@each_page
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_home_page_links_to_every_page():
    linked = set(re.findall(r"\]\((\S+\.md)\)", (DOCS / "README.md").read_text()))
    assert linked == {str(page.relative_to(DOCS)) for page in DOCS.rglob("*.md")} - {"README.md"}


def test_every_page_that_a_message_or_a_comment_names_exists():
    folders = "benchmarks", "bootstrap", "config", "demo", "launch", "novelty_ros"
    files = [f for folder in folders for f in (ROOT / folder).rglob("*")]
    texts = [f.read_text() for f in files if f.suffix in {".py", ".sh", ".yaml"}]
    named = set(re.findall(r"docs/[\w/-]+\.md", "\n".join(texts)))
    assert len(named) > 3
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("page", docgen.PAGES, ids=lambda page: page.name)
def test_the_generated_page_is_up_to_date(page):
    assert page.read_text() == docgen.PAGES[page](), "run `make docs`"


def test_the_python_reference_has_every_member_that_is_listed_as_public():
    sections = (DOCS / "reference/python-api.md").read_text().split("\n## ")
    for name, members in PUBLIC_MEMBERS.items():
        (section,) = (text for text in sections if text.startswith(f"{name}\n"))
        shown = re.findall(rf"^(?:\| `|### {name}\.)(\w+)", section, re.M)
        assert sorted(shown) == sorted(members.split())


def test_every_example_of_a_command_has_valid_options():
    commands, lines = all_commands(), command_lines("novelty")
    assert len(lines) > 30
    for words in lines:
        length = 2 if " ".join(words[:2]) in commands else 3
        commands[" ".join(words[:length])].make_context("novelty", words[length:])


def test_every_example_of_a_service_call_has_the_services_fields():
    lines = [words for words in command_lines("ros2 service call") if "novelty_ros" in words[4]]
    assert len(lines) > 5
    for *_, name, kind, request in lines:
        service = kind.rpartition("/")[2]
        definition = (ROOT / f"srv/{service}.srv").read_text().partition("---")[0]
        assert name.replace("_", "") == f"/novelty/{service.lower()}"
        assert yaml.safe_load(request).keys() <= set(
            re.findall(r"^[^#]\S* (\w+)", definition, re.M)
        )


def test_every_example_of_a_rule_file_loads(tmp_path):
    examples = [text for page in PAGES for text in blocks(page, "yaml") if "rules:\n" in text]
    assert len(examples) > 5
    for text in examples:
        (file := tmp_path / "rules.yaml").write_text(text)
        assert len(load_rules(file)) == text.count("- name:")


def test_the_design_pages_name_only_classes_and_methods_that_exist():
    members = {
        node.name: {item.name for item in node.body if isinstance(item, ast.FunctionDef)}
        for file in (ROOT / "novelty_ros").rglob("*.py")
        for node in ast.parse(file.read_text()).body
        if isinstance(node, ast.ClassDef)
    }
    text = "".join(page.read_text() for page in [*DOCS.glob("design/*.md"), DOCS / "methods.md"])
    named = re.findall(r"`([A-Z]+[a-z]\w*)(?:\.(\w+))?`", text)
    assert len(named) > 40
    assert [name for name, _ in named if name not in members] == []
    assert [(name, method) for name, method in named if method not in {"", *members[name]}] == []
