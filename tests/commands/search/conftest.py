import pytest

from tests.commands.search.world import World


@pytest.fixture
def world(index, lock, envpin):
    return World(index, lock, envpin)
