"""Locking a small project's folder, for tests of what its code decides."""

import json

import pytest

from tests.sources.sources import commit, write


@pytest.fixture
def lock_project(envpin):
    """Write `files` into ./project, commit them if there is a `day`, and lock it into ./lock."""

    def run(files, *flags, day=None, status=0):
        if day:
            commit("project", files, day=day)
        else:
            write(files, "project")
        usual = ("--platform=linux-x86_64", "--no-rules", "--out=lock", "--json")
        return json.loads(envpin("lock", "./project", *usual, *flags, status=status).stdout)

    return run
