"""The files that name versions agree with each other."""

import re
import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement

from tests.support import CHECKOUT

PYPROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
LOCK = (CHECKOUT / "requirements.lock").read_text()


@pytest.mark.parametrize(
    "line", PYPROJECT["project"]["dependencies"] + PYPROJECT["dependency-groups"]["dev"]
)
def test_lock_file_satisfies_requirement(line):
    requirement = Requirement(line)
    locked = re.search(rf"^{requirement.name}==(\S+)", LOCK, re.MULTILINE)
    assert locked, "run make lock"
    assert locked[1] in requirement.specifier, "run make lock"


def test_lock_file_names_no_host():
    assert not re.search(r"://|--(extra-)?index|--find-links", LOCK)


def test_android_library_pins_the_exporters_runtime():
    gradle = (CHECKOUT / "android/hstsdk/build.gradle.kts").read_text()
    assert f"executorch=={version('executorch')}" in PYPROJECT["project"]["dependencies"]
    assert f'"org.pytorch:executorch-android:{version("executorch")}"' in gradle
    assert f'version = "{PYPROJECT["project"]["version"]}"' in gradle
