"""`verify --via conda` hands pip's settings to the tool, and to the pip that it runs."""

import json
import os
import sys
from pathlib import Path

from envpin.model.platforms import host_platform
from tests.environments.stack import PYTHON
from tests.sources.sources import write
from tests.support.network import LOGIN, Authority, demand_login, install_keyring

TOOL = f"""#!{sys.executable}
import json, os, shutil
shutil.copy(os.environ["MAMBA_SSL_VERIFY"], os.environ["SEEN"] + ".pem")
json.dump(dict(os.environ), open(os.environ["SEEN"], "w"))
raise SystemExit("stopped here")
"""


def test_the_tool_gets_the_certificates_the_proxy_and_keyrings_login(
    make_index, make_proxy, lock, envpin, monkeypatch
):
    company, proxy = Authority(), f"http://{make_proxy().address}"
    index = make_index(tls=company.server())
    index.wheel("a", "1")
    index.fault = demand_login
    install_keyring(monkeypatch, f"{index.url}/")
    write({"programs/micromamba": TOOL}).joinpath("programs/micromamba").chmod(0o755)
    settings = {"PIP_INDEX_URL": index.url, "PIP_CERT": "company.pem", "PIP_PROXY": proxy}
    for name, value in {**settings, "SEEN": os.path.abspath("seen")}.items():
        monkeypatch.setenv(name, value)
    lock("a", "--platform", host_platform(), python=PYTHON)
    assert "stopped here" in envpin("verify", "lock", "--via", "conda", status=1).stderr
    seen = json.loads(Path("seen").read_text())
    assert seen["PIP_INDEX_URL"] == index.url.replace("://", f"://{LOGIN}")
    assert (seen["PIP_CERT"], seen["PIP_PROXY"], seen["https_proxy"]) == (
        company.file,
        proxy,
        proxy,
    )
    assert Path(company.file).read_text() in Path("seen.pem").read_text()
