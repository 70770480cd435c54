"""What pyproject.toml asks for."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
BASE = [Requirement(each) for each in _PROJECT["dependencies"]]
EXTRAS = {
    name: [Requirement(each) for each in wanted if not each.startswith("foveal[")]
    for name, wanted in _PROJECT["optional-dependencies"].items()
    if name != "dev"
}


def oldest(requirement):
    (version,) = (each.version for each in requirement.specifier if each.operator == ">=")
    return f"{requirement.name}=={version}"
