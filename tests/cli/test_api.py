"""`envpin.api`, called as a notebook calls it: while an event loop runs."""

import asyncio
from pathlib import Path

import pytest

from envpin import api
from tests.environments.stack import PYTHON


@pytest.fixture
def broken(index):
    index.wheel("app", "1.0", ["lib"], files={"app.py": "from lib import old"})
    index.wheel("lib", "1.0", files={"lib.py": "old = 1"}, date="2019-01-01")
    index.wheel("lib", "2.0", files={"lib.py": ""}, date="2019-06-01")
    Path("environment.yml").write_text("dependencies: [ffmpeg, pip, pip: [app]]")
    Path("r.txt").write_text("app")


def test_every_function_works_under_a_running_event_loop(broken, channel):
    async def cell():
        assert api.lock("environment.yml", out="lock", python=PYTHON).packages["lib"] == "2.0"
        result = api.revive("environment.yml", ["python", "-c", "import app"], out="lock")
        assert result.packages["lib"] == "1.0" and "lib" in result.repairs[0]
        assert api.check("lock").ok and api.verify("lock").ok
        assert api.sync("lock", "env").exists() and Path("env/share/ffmpeg").exists()
        await asyncio.sleep(0)

    channel.package("ffmpeg", "4")
    asyncio.run(cell())


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({"command": ["python", "-c", "import app"], "add": ["lib==2.0"]}, 1),
        ({"command": "python main.py"}, 2),
        ({"smoke": "absent.py"}, 2),
    ],
)
def test_revive_raises_with_the_commands_status(broken, arguments, status):
    with pytest.raises(api.EnvpinError) as caught:
        api.revive("r.txt", python=PYTHON, max_trials=3, **arguments)
    assert caught.value.exit_status == status
