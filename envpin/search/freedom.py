"""What a search may change. `repair` adds limits; `revive` may also overrule."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from envpin.locking.remedies import was_found
from envpin.model.lock import Request, Resolution
from envpin.model.names import name_of
from envpin.model.requirement import admits, parse
from envpin.search.adjustment import Adjustment, Adjustments, Kind

_LIMITS: frozenset[Kind] = frozenset({"cap", "add", "build"})
_NATIVE: frozenset[Kind] = frozenset({"native", "native-build"})
_CAP = re.compile(r"cap (\S+)")  # as a lock words a rule's effect


@dataclass(frozen=True)
class Freedom:
    kinds: frozenset[Kind]
    given: frozenset[str]  # the packages of --with and --without, which always stay
    declared: frozenset[str]  # the packages that the source names
    overrules_source: bool = False

    @classmethod
    def to_repair(cls, request: Request) -> Freedom:
        options = request.options
        kinds = _LIMITS if options.native == "never" else _LIMITS | _NATIVE
        given = map(name_of, (*(options.add or ()), *(options.without or ())))
        declared = map(name_of, (*request.requirements, *request.constraints))
        return cls(kinds, frozenset(given), frozenset(declared))

    @classmethod
    def to_revive(cls, request: Request) -> Freedom:
        options, narrow = request.options, cls.to_repair(request)
        kinds: set[Kind] = {*narrow.kinds, "replace", "drop", "variable"}
        if not options.python or was_found(options, "python"):
            kinds.add("python")
        if not options.as_of or was_found(options, "date"):
            kinds.add("date")
        return replace(narrow, kinds=frozenset(kinds))

    @property
    def as_last_resort(self) -> Freedom:
        return replace(self, overrules_source=True)

    def allows(self, adjustment: Adjustment) -> bool:
        if adjustment.kind in ("replace", "drop"):
            is_sources = adjustment.name in self.declared
            if adjustment.name in self.given or (is_sources and not self.overrules_source):
                return False
        return adjustment.kind in self.kinds

    def heeding_rules(self, names: Collection[str], resolution: Resolution) -> Adjustments:
        """The caps that rules on these packages have, and that were set aside for a pin."""
        effects = (
            str(e) for rule in resolution.rules if rule.package in names for e in rule.effects
        )
        caps = (parse(found[1]) for found in map(_CAP.fullmatch, effects) if found)
        return tuple(
            self.mover(cap.name, resolution).limited(cap.specifier)
            for cap in caps
            if (locked := resolution.package(cap.name))
            and not admits(cap.specifier, locked.version)
        )

    def mover(self, name: str, resolution: Resolution) -> Adjustment:
        """What gives a package another release: a new pin where that is allowed, else a cap."""
        package, pin = resolution.package(name), Adjustment("replace", name)
        is_pinned = package and any(parse(text).specifier for text in package.asked)
        is_constrained = package and not package.asked and name in self.declared
        return (
            pin if (is_pinned or is_constrained) and self.allows(pin) else Adjustment("cap", name)
        )
