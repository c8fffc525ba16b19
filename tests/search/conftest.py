import sys

import pytest

from envpin.environments import interpreters
from envpin.model.errors import SurroundingsError
from envpin.model.platforms import host_platform
from envpin.model.settings import Settings
from envpin.model.target import Target
from tests.search.world import World


@pytest.fixture
def world(index, lock, envpin):
    return World(index, lock, envpin)


@pytest.fixture
def older_python():
    """The Python before the running one, if this machine has it."""
    python = f"3.{sys.version_info.minor - 1}"
    try:
        interpreters.find(Target.parse(python, host_platform()), (), Settings(offline=True))
    except SurroundingsError:
        pytest.skip(f"no Python {python}")
    return python
