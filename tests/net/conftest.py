import pytest

from tests.support.network import Proxy, forget_settings


@pytest.fixture(autouse=True)
def no_settings(isolated, monkeypatch):
    forget_settings(monkeypatch)


@pytest.fixture
def make_proxy():
    made = []

    def make(**options):
        made.append(Proxy(**options))
        return made[-1]

    yield make
    for proxy in made:
        proxy.close()
