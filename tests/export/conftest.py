import pytest

from tests.environments.stack import Stack


@pytest.fixture
def stack(index):
    return Stack(index)
