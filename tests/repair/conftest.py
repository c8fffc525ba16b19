import pytest

from tests.repair.world import World


@pytest.fixture
def world(index, lock, envpin):
    return World(index, lock, envpin)
