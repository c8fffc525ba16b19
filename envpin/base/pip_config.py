"""pip's settings, such as its index, its certificates and its proxy."""

import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

from envpin.model.errors import InputError
from envpin.model.settings import Settings


def default_index_url(settings: Settings) -> str:
    return settings.index_url or pip_setting("index-url") or pip_builtin_index()


def pip_builtin_index() -> str:
    from pip._internal.models.index import PyPI

    return PyPI.simple_url


def is_default_index(url: str) -> bool:
    """Tell whether this is the index built into pip, under its present or its former name."""
    host = urlsplit(url).hostname or ""
    builtin = urlsplit(pip_builtin_index()).hostname or ""
    first, _, last = builtin.partition(".")
    return host in (builtin, f"www.{builtin}", f"{first}.python.{last}")


def pip_setting(key: str) -> str:
    """Return one option of `pip install`, from its variable or else its configuration files.

    pip's own reader would cost more start-up time than a whole warm lock.
    """
    if value := os.environ.get("PIP_" + key.upper().replace("-", "_")):
        return value
    files = [path for path in _configuration_files() if path.is_file()]
    if not files:
        return ""
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    for path in files:
        try:
            parser.read(path, encoding="utf-8")
        except (configparser.Error, UnicodeError) as error:
            # The parser's own message quotes the line, which may hold a password.
            line = getattr(error, "lineno", None)
            where = f"{path}:{line}" if line else str(path)
            raise InputError("pip's configuration cannot be parsed", where=where) from None
    for section in ("install", "global"):
        for spelling in (key, key.replace("-", "_")):
            if value := parser.get(section, spelling, fallback="").strip():
                return value
    return ""


def pip_switch(key: str) -> bool:
    return pip_setting(key).lower() in ("1", "y", "yes", "t", "true", "on")


def _configuration_files() -> list[Path]:
    """List pip's configuration files, weakest first."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    home, name = Path(os.path.expanduser("~")), "pip.conf"
    if sys.platform == "win32":
        name = "pip.ini"
        system = [Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "pip")]
        user = [home / "pip", Path(os.environ.get("APPDATA", home), "pip")]
    elif sys.platform == "darwin":
        system = [Path("/Library/Application Support/pip")]
        native = home / "Library/Application Support/pip"
        user = [home / ".pip", native if native.is_dir() else home / ".config/pip"]
    else:
        shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
        system = [*(Path(folder, "pip") for folder in shared), Path("/etc")]
        user = [home / ".pip", Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "pip")]
    if chosen and os.path.exists(chosen):
        user = []
    files = [folder / name for folder in (*system, *user, Path(sys.prefix))]
    return [*files, Path(chosen)] if chosen else files
