"""The families of errors, and the wordings that give each away, whichever package raised it.

A pattern is matched against one line of `unquoted` text. Its named groups fill the fields of
a `Cause`; `floor` and `exact` give its specifier, and `sign` is something that a test runner lacks.
The first shape that matches wins, so the particular ones come before the general.
"""

from __future__ import annotations

import re
from enum import StrEnum
from typing import NamedTuple

from envpin.knowledge.native import Kind, conda_package_for

_QUOTES = re.compile("(?<![\\w'])[ub](?=')|['\"`\u2018\u2019\u201c\u201d\u200b]")


class Family(StrEnum):
    MODULE = "missing-module"
    NAME = "missing-name"
    CALL = "changed-interface"
    DEMAND = "unmet-requirement"
    PROGRAM = "missing-program"
    LIBRARY = "missing-library"
    HEADER = "missing-header"
    PKG_CONFIG = "missing-pkg-config"
    ABI = "abi-mismatch"
    PYTHON = "wrong-python"
    GPU = "no-gpu"
    CARD = "unsupported-gpu"
    STACK = "executable-stack"
    DISPLAY = "no-display"
    LOCALE = "ascii-locale"
    DATA = "missing-data"
    NETWORK = "no-network"
    MACHINE = "machine"
    USAGE = "usage"

    @property
    def is_native(self) -> bool:
        return self in _NATIVE_KINDS

    @property
    def is_beyond_packages(self) -> bool:
        """Whether the user has to mend it, since no choice of releases is likely to."""
        return self in (Family.DATA, Family.NETWORK, Family.MACHINE, Family.USAGE, Family.DISPLAY)


_NATIVE_KINDS: dict[Family, Kind] = {
    Family.PROGRAM: "program",
    Family.LIBRARY: "library",
    Family.HEADER: "header",
    Family.PKG_CONFIG: "pkg-config",
}


def conda_provider_of(family: Family, name: str) -> str:
    """The conda spec for a missing program, library or header. Empty if none is known."""
    return conda_package_for(_NATIVE_KINDS[family], name) if family.is_native else ""


def unquoted(text: str) -> str:
    """One line with no quotes, in which names keep their underscores."""
    bare = _QUOTES.sub("", re.sub(r"\*\*(\w+)\*\*", r"__\1__", text))
    return re.sub(r"[\s\u2500-\u257f]+", " ", bare).strip()


class Shape(NamedTuple):
    family: Family
    pattern: str
    context: str = ""  # must match too, anywhere in the traceback
    name: str = ""  # where the pattern has no group for it
    module: str = ""  # likewise
    pythons: str = ""  # a specifier of the Pythons that do not fail so
    variable: str = ""  # NAME=value, which avoids the error


_DOTTED = r"\w+(?:\.\w+)*"
_NAME = r"[A-Za-z][\w.-]*\w"
_VERSION = r"\d+(?:\.\d+)*"
_RANGE = rf"(?:[<>=!~]=? ?{_VERSION}(?:\.\*)?,?)+"
_PROGRAM = r"(?:\S*/)?(?P<name>[A-Za-z][\w.+-]*)"
_NO_FILE = "No such file or directory"
_NOT_BUILTIN = r"\b(?!(?:NoneType|module|str|bytes|int|float|bool|list|tuple|dict|set|function) )"

_PYTHON_2 = (
    "Missing parentheses in call to (?:print|exec)",
    "name (?:xrange|unicode|basestring|raw_input|long|unichr|execfile|reload|reduce|file|cmp) is"
    " not defined",
    r"\b(?:dict|OrderedDict|defaultdict|Counter) object has no attribute (?:iter\w+|has_key)",
    r"\b(?:dict_\w+|map|zip|filter) object (?:is not subscriptable|does not support indexing)",
    r"object of type (?:map|zip|filter) has no len|range object does not support item assignment",
    "module sys has no attribute (?:setdefaultencoding|maxint)",
    "multiple exception types must be parenthesized|leading zeros in decimal integer literals",
    "TabError: inconsistent use of tabs",
)
_PYTHONS = {
    "<3": _PYTHON_2,
    "<3.7": ("generator raised StopIteration", r"\basync\b[^^]{0,120}\^+ SyntaxError"),
    "<3.8": (r"an integer is required \(got type bytes\)", "has no member named .?tp_print"),
    "<3.10": ("PY_SSIZE_T_CLEAN macro must be defined",),
    "<3.11": (
        "mutable default <class .{1,80}> for field",
        f"longintrepr.h: {_NO_FILE}",
        "invalid use of incomplete typedef .?PyFrameObject",
        "global flags not at the start of the expression",
        r"code(?:\(\))? (?:argument 13 must be str|expected at least 16 arguments)",
    ),
    "<3.12": (
        r"_evaluate\(\) missing 1 required keyword-only argument: recursive_guard",
        "has no member named .?(?:ob_digit|curexc_traceback|use_tracing)",
    ),
    ">=3": (
        "Non-ASCII character .{1,300} no encoding declared",
        r"super\(\) takes at least 1 argument",
        "name (?:FileNotFoundError|ModuleNotFoundError|PermissionError) is not defined",
        r"makedirs\(\) got an unexpected keyword argument exist_ok",
        "encoding is an invalid keyword argument",
        "unsupported pickle protocol: [34]",
    ),
    ">=3.7": (
        "future feature annotations is not defined",
        r"__init__\(\) got an unexpected keyword argument capture_output",
        r"type object datetime\.\w+ has no attribute fromisoformat",
    ),
    ">=3.8": (
        "unsupported pickle protocol: 5",
        r"\w := [^^]{0,120}\^+ SyntaxError",
        r"(?:unlink|copytree)\(\) got an unexpected keyword argument (?:missing_ok|dirs_exist_ok)",
    ),
    ">=3.9": (
        r"\b(?:type|ABCMeta) object is not subscriptable",
        "str object has no attribute remove(?:prefix|suffix)",
        r"unsupported operand type\(s\) for \|=?: dict and dict",
    ),
    ">=3.10": (
        r"unsupported operand type\(s\) for \|: (?:type|types.GenericAlias|_GenericAlias)",
        r"(?:dataclass|field)\(\) got an unexpected keyword argument (?:slots|kw_only)",
        r"zip\(\) takes no keyword arguments",
        r"\bmatch [^^=]{1,120}: \^+ SyntaxError",
    ),
    "": (r"\b(?:SyntaxError|IndentationError): .{1,40}",),
}

_GPU = (
    r"(?P<name>lib(?:cuda|cudart|cublas|cudnn|cusolver|cusparse|cufft|curand|nccl|nvrtc)\.so"
    r"[\d.]*): cannot open shared object",
    "Torch not compiled with CUDA enabled|Found no NVIDIA driver|No CUDA GPUs are available",
    "CUDA driver version is insufficient|no CUDA-capable device is detected",
    "Attempting to deserialize object on a CUDA device|Cannot assign a device .{0,300}GPU",
)
_NATIVE = (
    Shape(Family.LIBRARY, r"(?P<name>lib[\w.+-]+\.so[\d.]*): cannot open shared object"),
    Shape(Family.LIBRARY, r"(?P<name>libstdc\+\+\.so\.6): version (?:GLIBCXX|CXXABI)\S+ not found"),
    Shape(Family.LIBRARY, r"Library not loaded: \S*?(?P<name>lib[\w.+-]+\.dylib)"),
    Shape(Family.LIBRARY, r"(?i:failed to|could not|unable to) (?:find|load) (?P<name>lib\w{2,})"),
    Shape(Family.LIBRARY, r"did not manage to locate a library called (?P<name>[\w.+-]+)"),
    Shape(Family.LIBRARY, r"cannot find -l(?P<name>[\w+-]+)"),
    Shape(Family.LIBRARY, r"Library (?P<name>\w+) not found"),
    Shape(Family.HEADER, rf"error: (?P<name>[\w./+-]+\.h(?:pp)?):? (?:{_NO_FILE}|file not found)"),
    Shape(Family.PKG_CONFIG, r"Package (?P<name>[\w.+-]+) was not found in the pkg-config"),
    Shape(Family.PKG_CONFIG, r"No package (?P<name>[\w.+-]+) found"),
    Shape(Family.PKG_CONFIG, r"Package (?P<name>[\w.+-]+), required by \S+ not found"),
    Shape(Family.PROGRAM, rf"(?:command|unable to execute) {_PROGRAM}(?: failed)?: {_NO_FILE}"),
    Shape(Family.PROGRAM, rf"error trying to exec {_PROGRAM}: execvp"),
    Shape(Family.PROGRAM, rf"(?:sh|pyenv): (?:line )?(?:\d+: )?{_PROGRAM}: (?:command )?not found"),
    Shape(Family.PROGRAM, rf"make(?:\[\d\])?: {_PROGRAM}: (?:Command not found|{_NO_FILE})"),
    Shape(Family.PROGRAM, rf"{_NO_FILE}: (?P<name>[\w.+-]+)(?![\w./+-])", "_execute_child"),
    Shape(Family.PROGRAM, rf"{_NO_FILE}: (?P<name>\w+[-_]config)(?![\w./+-])", "setup"),
    Shape(Family.PROGRAM, r"(?P<name>[\w+-]+) (?:executable not found|(?:was )?not found in path)"),
    Shape(Family.PROGRAM, r"failed to execute (?:\[|\w*Path\()(?P<name>[\w+-]+)"),
    Shape(Family.PROGRAM, r"Jupyter command (?P<name>jupyter-\w+) not found"),
    Shape(Family.PROGRAM, r"jupyter: (?P<name>\w+) is not a Jupyter command"),
    Shape(Family.PROGRAM, r"Error executing Jupyter command (?P<name>\w+): \[Errno 2\]"),
    Shape(Family.PROGRAM, "can.?t find Rust compiler", name="rustc"),
)
_ABI = (
    r"(?P<module>numpy)\.\w+ (?:size changed|has the wrong size)",
    r"module compiled against A[BP]I version .{1,60} (?P<module>numpy)",
    r"(?P<module>numpy)\._?core\.\w+ failed to import",
    rf"(?P<module>{_DOTTED}) size changed, may indicate binary incompatibility",
    r"undefined symbol: \w+|Symbol not found: \w+|cannot enable executable stack",
    r"does not export expected C function|C function \S+ has wrong signature",
    "ELF load command address/offset not properly aligned",
)
_DEMANDS = (
    rf"Requirement\.parse\((?P<name>{_NAME})(?P<specifier>{_RANGE})\)",
    rf"The (?P<name>{_NAME})(?P<specifier>{_RANGE})? distribution was not found",
    rf"No package metadata was found for (?P<name>{_NAME})",
    rf"requires version (?P<floor>{_VERSION}) or newer of (?P<name>{_NAME})",
    rf"Missing optional dependency (?P<name>{_NAME})",
    rf"(?P<name>{_NAME}) ?(?P<specifier>{_RANGE}) is required",
    rf"(?:requires|needs|[Ii]nstall) (?P<name>{_NAME}) (?:version )?v?(?P<floor>{_VERSION}) or"
    " (?:higher|later|newer|above|greater)",
    rf"(?:requires|needs|[Ii]nstall) (?P<name>{_NAME})(?: version)? ?(?P<specifier>{_RANGE})",
)
_HOOKS = "_pytest.hookspec"
_RUNNER = (
    Shape(Family.DEMAND, r"fixture (?P<sign>\w+) not found"),
    Shape(Family.DEMAND, r"(?<= )(?P<sign>--?\w[\w-]*)(?=.* inifile:)", "unrecognized arguments"),
    Shape(Family.DEMAND, r"Unknown config (?:ini key|option): (?P<sign>\w+)"),
    Shape(Family.DEMAND, r"(?P<sign>\w+) not (?:found in markers|a registered marker)"),
    Shape(Family.DEMAND, rf"Missing required plugins: (?P<name>{_NAME})(?P<specifier>{_RANGE})?"),
    Shape(Family.DEMAND, rf"requires (?P<name>pytest)-(?P<floor>{_VERSION}), actual"),
    Shape(Family.DEMAND, "async def functions are not natively supported", name="pytest-asyncio"),
    Shape(Family.NAME, r"unknown hook (?P<name>pytest_\w+) in plugin", module=_HOOKS),
    Shape(
        Family.CALL,
        r"for hook (?P<holder>pytest_\w+) .{0,300}Argument\(s\) (?:{|set\(\[)(?P<name>\w+)",
        module=_HOOKS,
    ),
)
_PICKLES = (
    Shape(Family.NAME, rf"Can.?t get attribute (?P<name>\w+) on <module (?P<module>{_DOTTED})"),
    Shape(Family.PYTHON, "ascii codec can.?t decode byte", r"(?i)pickle\.loads?\(", pythons="<3"),
)
# These are only warnings, but explain whatever fails after them.
WARNINGS = (
    Shape(
        Family.DEMAND,
        rf"Trying to unpickle estimator \w+ from version (?P<exact>{_VERSION})",
        name="scikit-learn",
    ),
)
_SURROUNDINGS = (
    Shape(
        Family.DISPLAY,
        r"no display name and no \$DISPLAY|couldn.?t connect to display|Invalid DISPLAY variable"
        "|No module named _?[tT]kinter|Cannot load backend",
        "matplotlib",
        variable="MPLBACKEND=Agg",
    ),
    Shape(Family.DISPLAY, "No available video device", variable="SDL_VIDEODRIVER=dummy"),
    Shape(
        Family.DISPLAY,
        "No (?:available|such) audio device|Couldn.?t open audio device"
        "|mixer (?:system )?not initialized",
        variable="SDL_AUDIODRIVER=dummy",
    ),
    Shape(Family.DISPLAY, "could not connect to display", variable="QT_QPA_PLATFORM=offscreen"),
    Shape(
        Family.DISPLAY,
        r"NoSuchDisplayException|no display name and no \$DISPLAY|[Cc]annot (?:open display"
        "|connect to X server)|DISPLAY environment variable is missing",
    ),
    Shape(Family.DISPLAY, "name base is not defined", "pyglet/gl"),
    Shape(Family.LOCALE, "configured to use ASCII as encoding", variable="LC_ALL=C.UTF-8"),
    Shape(Family.LOCALE, "ascii codec can.?t encode char", variable="PYTHONIOENCODING=utf-8"),
    Shape(
        Family.NETWORK,
        "Temporary failure in name resolution|Name or service not known|Network is unreachable"
        r"|Connection refused|nodename nor servname|URL fetch failure|HTTP Error \d{3}"
        "|urlopen error|Max retries exceeded with url",
    ),
    Shape(Family.MACHINE, "No space left on device|MemoryError|Address already in use"),
    Shape(Family.MACHINE, r"\[Errno (?:13|30)\] (?:Permission denied|Read-only file system)"),
    Shape(
        Family.USAGE, r"error: (?:the following arguments are required|too few arguments).{0,60}"
    ),
    Shape(Family.USAGE, r"error: unrecognized arguments|can.?t open file \S+"),
)
_PATH = r"(?P<name>(?!\S*-packages/)\S*[^\s.,:;])"
_DATA = (
    rf"{_NO_FILE}: {_PATH}",
    rf"(?:Found|IO|OS)Error: (?:\[Errno 2\] )?(?:File )?{_PATH} (?:not found|does not exist)",
    rf"Unable to (?:synchronously )?open file \(.{{0,40}}name = {_PATH},",
    rf"NotFoundError: {_PATH}; {_NO_FILE}",
    r"FileNotFoundError: (?!.{0,300}-packages/).{1,100}",
    r"Resource (?P<name>\S+) not found\. Please use the NLTK Downloader",
)

_CARD = (
    "no kernel image is available for execution|CUDA_ERROR_NO_BINARY_FOR_GPU",
    r"sm_\d+ is not compatible with the current PyTorch|device kernel image is invalid",
)

SHAPES = (
    Shape(Family.STACK, r"(?P<name>[^\s/]+): cannot enable executable stack"),
    *(Shape(Family.CARD, pattern) for pattern in _CARD),
    *(Shape(Family.GPU, pattern) for pattern in _GPU),
    *_NATIVE,
    *(Shape(Family.ABI, pattern) for pattern in _ABI),
    *_RUNNER,
    *_PICKLES,
    *_SURROUNDINGS,
    *(
        Shape(Family.PYTHON, pattern, pythons=pythons)
        for pythons, patterns in _PYTHONS.items()
        for pattern in patterns
    ),
    Shape(Family.MODULE, rf"No module named (?P<module>{_DOTTED})"),
    Shape(
        Family.NAME,
        rf"cannot import name (?P<name>\w+)(?: from (?!partially )(?P<module>{_DOTTED}))?"
        r"(?: \((?P<path>[^()]*/[^()]*)\))?",
    ),
    Shape(Family.NAME, rf"module (?P<module>(?!object ){_DOTTED}) has no attribute (?P<name>\w+)"),
    Shape(Family.NAME, r"module object has no attribute (?P<name>\w+)"),
    Shape(Family.NAME, rf"Error: (?P<module>{_DOTTED})\.(?P<name>\w+) (?:was|has been) removed"),
    *(Shape(Family.DEMAND, pattern) for pattern in _DEMANDS),
    Shape(Family.DEMAND, rf"pip3? install (?:-U |--upgrade )?(?P<name>{_NAME}(?:\[[\w,-]+\])?)"),
    Shape(Family.DEMAND, r"No such kernel named python\d?\b|NoSuchKernel ?$", name="ipykernel"),
    *(Shape(Family.DATA, pattern) for pattern in _DATA),
    Shape(Family.CALL, rf"{_NOT_BUILTIN}(?P<holder>\w+) object has no attribute (?P<name>\w+)"),
    Shape(Family.CALL, r"type object (?P<holder>\w+) has no attribute (?P<name>\w+)"),
    Shape(
        Family.CALL,
        rf"(?P<holder>{_DOTTED})\(\) got an unexpected keyword argument (?P<name>\w+)",
    ),
    Shape(Family.CALL, rf"(?P<holder>{_DOTTED})\(\) (?:takes|missing \d+ required|got multiple)"),
)
