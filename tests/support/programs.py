"""Programs and abilities that a machine may lack."""

import os
import shutil

import pytest

needs_links = pytest.mark.skipif(os.name == "nt", reason="needs links")


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
