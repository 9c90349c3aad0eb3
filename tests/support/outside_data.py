"""Finds data that is not in the repository."""

import os
from pathlib import Path

import pytest


def outside_data(name):
    root = os.environ.get("STRIATE_TEST_DATA")
    if root and Path(root, name).exists():
        return Path(root, name)
    give_up = pytest.fail if "CI" in os.environ else pytest.skip
    return give_up(f"needs {name} under STRIATE_TEST_DATA")
