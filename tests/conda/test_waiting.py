import asyncio
from pathlib import Path

from envpin import api
from tests.support.channel import PYTHON


def test_the_layer_is_locked_and_installed_under_a_running_event_loop(index, channel):
    async def cell():
        api.lock("environment.yml", out="lock", python=PYTHON)
        api.sync("lock", "env")

    channel.package("ffmpeg", "4")
    Path("environment.yml").write_text("dependencies: [ffmpeg]")
    asyncio.run(cell())
    assert Path("env/share/ffmpeg").read_text() == "4"
