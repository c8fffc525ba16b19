"""The date of a project that has no history: its notebooks' saved times, or its archive's."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime

from envpin.distributions.files import FolderTree, read_text
from envpin.sources.draft import Draft

_SAMPLE = 200
_MOST_NOTEBOOKS = 10
_UNPACKED_SHARE = 0.8
# Archives that are made to be reproducible bear the start of 1980 or of 1970, or Hatch's fixed day.
_EARLIEST, _FIXED = date(2005, 1, 1), date(2020, 2, 2)
# As JupyterLab, Kaggle, papermill and the ExecuteTime extension save a cell's run; then Colab.
_RUN_ON = re.compile(
    r'"(?:iopub\.execute_input|shell\.execute_reply|end_time)": *"(20\d\d-\d\d-\d\d)'
    r'|"timestamp": *(1\d{9})\d{3}\b'
)


def take_date_of_download(draft: Draft, tree: FolderTree) -> None:
    """Date a folder that git knows nothing of."""
    notebooks = [path for path in tree.paths if path.endswith(".ipynb")][:_MOST_NOTEBOOKS]
    if not draft.spec.committed and (day := _unpacked_day(tree)):
        draft.set(committed=day, dated_by="the time that the unpacked files bear")
    if not draft.spec.committed:
        take_date_of_runs(draft, (read_text(tree, path) or "" for path in notebooks))


def take_date_of_runs(draft: Draft, notebooks: Iterable[str]) -> None:
    """Date a source by the last run of a cell that its notebooks have saved, unless git has."""
    runs = (run for text in notebooks for run in _RUN_ON.findall(text))
    days = [day or str(_day_of(int(seconds))) for day, seconds in runs]
    if days and not draft.spec.committed:
        with suppress(ValueError):
            draft.set(committed=date.fromisoformat(max(days)), dated_by="the notebook's last run")


def _unpacked_day(tree: FolderTree) -> date | None:
    """Return the day of the newest file that an archive dated, if it dated nearly all of them.

    Archives keep whole seconds, which a file that was written here hardly ever has.
    """
    paths = [path for path in tree.paths if path.endswith((".py", ".ipynb", ".txt"))][:_SAMPLE]
    times = [os.lstat(tree.root / path).st_mtime_ns for path in paths]
    whole = [time // 10**9 for time in times if not time % 10**9]
    if not whole or len(whole) < len(times) * _UNPACKED_SHARE:
        return None
    day = _day_of(max(whole))
    return day if day >= _EARLIEST and day != _FIXED else None


def _day_of(seconds: int) -> date:
    return datetime.fromtimestamp(min(max(seconds, 0), 2**33), UTC).date()
