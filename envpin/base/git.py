"""Runs git with no prompts, no hooks, a time limit, and no credentials in its messages."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from envpin.base.secrets import concealed
from envpin.model.errors import SurroundingsError

QUERY_SECONDS = 60
STALL_SECONDS = 1800  # for a transfer, or a checkout

# A hook that runs envpin has these set, and they would redirect every command.
_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"),
    *("GIT_COMMON_DIR", "GIT_PREFIX", "GIT_LITERAL_PATHSPECS"),
)
_CONFIG = "GIT_CONFIG_PARAMETERS"
_DEFAULTS = {
    "GIT_HTTP_LOW_SPEED_LIMIT": "100",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
}
_FORCED = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "GIT_NO_LAZY_FETCH": "1"}
_FORCED |= {"SSH_ASKPASS_REQUIRE": "never", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"}
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false"),
    *("core.autocrlf=false", "protocol.ext.allow=never"),
)


class GitFailed(SurroundingsError):
    """git is missing, failed or took too long."""


def run_git(
    arguments: Sequence[str],
    folder: Path,
    seconds: float = QUERY_SECONDS,
    variables: Mapping[str, str] | None = None,
    config: Mapping[str, str] | None = None,
) -> str:
    """Return what git prints. It is stopped after `seconds` in which it has shown no progress."""
    inherited = {key: value for key, value in os.environ.items() if key not in _INHERITED}
    if config:  # unlike --config-env, every git reads this; unlike -c, no process list shows it
        pairs = (f"{key}={value}".replace("'", "'\\''") for key, value in config.items())
        words = (inherited.get(_CONFIG), *(f"'{pair}'" for pair in pairs))
        inherited[_CONFIG] = " ".join(filter(None, words))
    try:
        process = subprocess.Popen(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            cwd=folder,
            env={**_DEFAULTS, **inherited, **_FORCED, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # with no terminal, ssh cannot ask for a password either
        )
    except OSError as error:
        raise GitFailed(f"git cannot be run: {error.strerror}", hint="install git") from None
    with process:
        try:
            output, errors = _communicate(process, seconds)
        except BaseException as error:
            _stop(process)
            if isinstance(error, subprocess.TimeoutExpired):
                raise GitFailed(f"git gave no answer in {seconds:g} seconds") from None
            raise
    if process.returncode:
        raise GitFailed(_cause(errors.decode(errors="replace")))
    return output.decode(errors="surrogateescape").strip()


def ask_git(folder: Path, *arguments: str) -> str:
    """Return what git prints, or nothing where there is no git or no history."""
    try:
        return run_git(arguments, folder)
    except GitFailed:
        return ""


def init_repository(folder: Path, commit: str) -> None:
    """Make an empty repository whose hash is that of this commit, whatever git's default is."""
    variables = {"GIT_DEFAULT_HASH": "sha256" if len(commit) == 64 else "sha1"}
    run_git(["init", "--quiet", "--template="], folder, variables=variables)


def _communicate(process: subprocess.Popen[bytes], seconds: float) -> tuple[bytes, bytes]:
    shown = b""
    while True:
        try:
            return process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired as error:
            if (error.stderr or b"") == shown:
                raise
            shown = error.stderr or b""


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Kill git and its helpers, which would otherwise keep the pipes open."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _cause(errors: str) -> str:
    """Return git's first complaint without its addresses, which may hold an expanded secret."""
    lines = [line for line in errors.splitlines() if line.startswith(("fatal:", "error:", "ssh:"))]
    line = (lines or errors.splitlines() or ["git failed"])[0].removeprefix("fatal: ")
    return re.sub(r"'[^']*/[^']*'|\S+://\S+", "it", concealed(line))[:300]
