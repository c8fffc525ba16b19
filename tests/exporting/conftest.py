import pytest

from tests.envs.stack import Stack


@pytest.fixture
def stack(index):
    return Stack(index)
