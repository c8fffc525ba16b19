"""Programs that a machine may lack."""

import shutil

import pytest


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
