"""docs/reference.md holds what the source has."""

import re
from pkgutil import iter_modules

import pytest

import foveal
from foveal.cli import app, commands
from tests.manual.pages import ROOT, text_of

PAGE = "docs/reference.md"
COMMANDS = [module.name for module in iter_modules(commands.__path__)]


def section(title):
    return text_of(PAGE).split(f"\n## {title}\n")[1].split("\n## ")[0]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def options_of(command):
    arguments = app[command].assemble_argument_collection()
    return {each.name for each in arguments if each.show and each.name.startswith("--")}


def listed_for(command):
    """A row that names another command has that one's options too."""
    words = quoted("".join(re.findall(rf"(?m)^\| \[`{command}`\](.*)", section("Commands"))))
    own = {word.replace("--no-", "--") for word in words if word.startswith("--")}
    return own.union(*(listed_for(word) for word in words if word in COMMANDS))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_its_options(command):
    listed = listed_for(command)
    assert listed == options_of(command), f"{PAGE}, under Commands"
    assert (f"| `{command}` |" in section("JSON")) == ("--json" in listed), f"{PAGE}, under JSON"


def test_the_python_names_are_all_there():
    rows = [row for row in section("Python").splitlines() if row.startswith("|")]
    assert {"FovealError", *quoted("".join(rows))} == set(foveal.__all__), f"{PAGE}, under Python"


def test_the_environment_variables_are_all_there():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    listed = {name for name in quoted(section("Environment variables")) if "_" in name}
    assert set(re.findall(r"\bFOVEAL_[A-Z_]+", source)) <= listed, f"{PAGE}, under Environment variables"
    assert [name for name in listed if name not in source] == [], f"{PAGE}, under Environment variables"
