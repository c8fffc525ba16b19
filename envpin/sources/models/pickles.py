"""Follows a pickle's opcodes. Nothing that it names is imported or called."""

from __future__ import annotations

import math
import os
import pickletools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

_OPCODES = {opcode.code.encode("latin-1"): opcode for opcode in pickletools.opcodes}
_LENGTH_BYTES = {
    pickletools.TAKEN_FROM_ARGUMENT1: 1,
    pickletools.TAKEN_FROM_ARGUMENT4: 4,
    pickletools.TAKEN_FROM_ARGUMENT4U: 4,
    pickletools.TAKEN_FROM_ARGUMENT8U: 8,
}
_LONGEST_WORD = 255  # anything longer is data, and is skipped
_LONGEST_LINE = 32 * 2**20  # protocol 0 gives no lengths to skip by
_PYTHON2_STRINGS = ("STRING", "BINSTRING", "SHORT_BINSTRING")
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)
_VERSION_IN_BYTES = re.compile(rb"_sklearn_version.{1,12}?(\d+\.\d+(?:\.\d+)?)", re.DOTALL)
_TAIL = 2**16


@dataclass
class Pickled:
    """What the pickles of one file show."""

    names: dict[str, str] = field(default_factory=dict)  # the module of each class or function
    sklearn: str = ""  # the version that scikit-learn saves in each estimator
    protocol: int = 0
    is_python2: bool = False
    has_aligned_arrays: bool = False  # joblib's, since 1.2
    is_sound: bool = False  # one pickle was followed to its end, or as far as is allowed


@dataclass
class _Object:
    """Stands for the result of a call."""

    maker: object
    arguments: object


def read_pickles(stream: IO[bytes], most_opcodes: int) -> Pickled:
    """Follow the pickles that lie one after another, as in PyTorch's older files."""
    machine = _Machine(stream)
    found = machine.found
    try:
        for count, name in enumerate(machine.steps()):
            found.is_sound |= name == "STOP" or count == most_opcodes
            if count == most_opcodes:
                break
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError):
        pass  # what came before the end, or before the damage, still holds
    if not found.sklearn and any(name.startswith("sklearn.") for name in found.names):
        # The outermost estimator's version comes after all of its data.
        stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL, 0))
        if match := _VERSION_IN_BYTES.search(stream.read(_TAIL)):
            found.sklearn = match[1].decode()
    return found


class _Machine:
    """A pickle's stack, holding only words, numbers, tuples and the few keys that matter."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.found = Pickled()
        self._stream = stream
        self._stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}
        self._outer_memos: list[dict[int, Any]] = []

    def steps(self) -> Iterator[str]:
        """Take each opcode and yield its name. Raises where the bytes are no pickle."""
        while True:
            opcode = _OPCODES[self._stream.read(1)]
            self._step(opcode, self._argument(opcode))
            yield opcode.name
            if opcode.name == "STOP" and self._outer_memos:
                self._memo = self._outer_memos.pop()
            elif opcode.name == "STOP":
                self._memo = {}
                if self._stream.read(1) != b"\x80":
                    return
                self._stream.seek(-1, os.SEEK_CUR)

    def _argument(self, opcode: pickletools.OpcodeInfo) -> Any:
        stream, form = self._stream, opcode.arg
        if form is None:
            return None
        if form.n in _LENGTH_BYTES:
            length = int.from_bytes(stream.read(_LENGTH_BYTES[form.n]), "little")
            if length <= _LONGEST_WORD:
                return stream.read(length).decode("latin-1")
            stream.seek(length, os.SEEK_CUR)
            return None
        if form.n != pickletools.UP_TO_NEWLINE:
            return form.reader(stream)
        lines = [self._line() for _ in range(2 if opcode.name in ("GLOBAL", "INST") else 1)]
        if opcode.name in ("INT", "LONG", "GET", "PUT"):
            return int(lines[0].rstrip("L"))
        return lines if len(lines) == 2 else lines[0].strip("'\"")

    def _line(self) -> str:
        line = self._stream.readline(_LONGEST_LINE)
        if not line.endswith(b"\n"):
            raise ValueError("the line has no end")
        return line[:_LONGEST_WORD].decode("latin-1").rstrip("\r\n")

    def _step(self, opcode: pickletools.OpcodeInfo, argument: Any) -> None:
        name, stack, before = opcode.name, self._stack, opcode.stack_before
        self.found.is_python2 |= name in _PYTHON2_STRINGS
        if name == "PROTO":
            self.found.protocol = max(self.found.protocol, argument)
        elif name == "MARK":
            self._marks.append(len(stack))
        elif name == "MEMOIZE" or name.endswith("PUT"):
            self._memo[len(self._memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(self._memo[argument])
        else:
            start = len(stack) - len(before)
            if pickletools.markobject in before:
                start = self._marks.pop() - before.index(pickletools.markobject)
            if start < 0:
                raise ValueError("the stack is empty")
            taken, stack[start:] = stack[start:], []
            stack += [self._result(name, argument, taken)] * len(opcode.stack_after)

    def _result(self, name: str, argument: Any, taken: list[Any]) -> Any:
        if name in ("GLOBAL", "INST", "STACK_GLOBAL"):
            module, member = argument or taken
            if _DOTTED.fullmatch(dotted := ".".join((module, member))):
                self.found.names[dotted] = module
            return dotted
        if "TUPLE" in name:
            return tuple(taken)
        if name in ("EMPTY_DICT", "DICT"):
            return self._with_items({}, taken)
        if name in ("SETITEM", "SETITEMS"):
            return self._with_items(taken[0], taken[1:])
        if name in ("REDUCE", "NEWOBJ"):
            return _Object(*taken)
        maker = getattr(taken[0], "maker", None) if name == "BUILD" else None
        if isinstance(maker, str) and maker.endswith(".NumpyArrayWrapper"):
            self._skip_array(taken[1])
        return taken[0] if taken else argument

    def _with_items(self, mapping: Any, items: list[Any]) -> Any:
        for key, value in zip(items[::2], items[1::2], strict=True):
            if isinstance(key, str) and isinstance(mapping, dict):
                mapping[key] = value
                if key == "_sklearn_version" and isinstance(value, str):
                    self.found.sklearn = value
        return mapping

    def _skip_array(self, state: dict[str, Any]) -> None:
        """Pass over the raw bytes that joblib writes between two opcodes."""
        code = state["dtype"].arguments[0]  # such as `f8`, with the size of an item in bytes
        if code.startswith("O"):  # a pickle of its own follows, with its own memo
            self._outer_memos.append(self._memo)
            self._memo = {}
            return
        if state.get("numpy_array_alignment_bytes"):
            self.found.has_aligned_arrays = True
            self._stream.seek(self._stream.read(1)[0], os.SEEK_CUR)
        size = int(code[1:]) * (4 if code.startswith("U") else 1)
        self._stream.seek(math.prod(map(abs, state["shape"]), start=abs(size)), os.SEEK_CUR)
