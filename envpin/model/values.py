"""Frozen dataclasses that are quick to define."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """As `dataclass(frozen=True)`, except that it is mypy which forbids assignment.

    The original compiles six methods for each class, which adds a tenth to a warm lock.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work one out
    made: Any = dataclass(cls, eq=False, repr=False)
    names = [each.name for each in fields(made)]
    values = attrgetter(*names)

    def equals(self: T, other: object) -> Any:
        return values(self) == values(other) if type(other) is cls else NotImplemented

    def shown(self: T) -> str:
        return f"{cls.__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"

    made.__eq__, made.__repr__, made.__hash__ = equals, shown, lambda self: hash(values(self))
    return cls
