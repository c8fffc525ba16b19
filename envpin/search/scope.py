"""What a search may change. `repair` and `upgrade` add limits; `revive` may also overrule."""

from __future__ import annotations

from dataclasses import dataclass, replace

from envpin.locking.remedies import was_found
from envpin.model.change import Change, ChangeKind
from envpin.model.lock import Request
from envpin.model.names import name_of
from envpin.model.requirement import admits
from envpin.model.target import Target


@dataclass(frozen=True)
class Scope:
    kinds: frozenset[ChangeKind]
    given: frozenset[str]  # the packages of --with and --without, which always stay
    declared: frozenset[str]  # the packages that the source names
    pythons: str = ""  # the source's own `requires-python`
    overrules_source: bool = False

    @classmethod
    def to_repair(cls, request: Request) -> Scope:
        options = request.options
        kinds: set[ChangeKind] = {"cap", "add", "build"}
        if options.native != "never":
            kinds |= {"native", "native-build"}
        given = map(name_of, (*(options.add or ()), *(options.without or ())))
        declared = map(name_of, (*request.requirements, *request.constraints))
        return cls(frozenset(kinds), frozenset(given), frozenset(declared))

    @classmethod
    def to_revive(cls, request: Request, pythons: str) -> Scope:
        """Return the widest scope. The Python and the date may move unless a flag gave them."""
        options, narrow = request.options, cls.to_repair(request)
        kinds: set[ChangeKind] = {*narrow.kinds, "replace", "drop", "variable"}
        if not options.python or was_found(options, "python"):
            kinds.add("python")
        if not options.as_of or was_found(options, "date"):
            kinds.add("date")
        return replace(narrow, kinds=frozenset(kinds), pythons=pythons)

    @property
    def overruling(self) -> Scope:
        """The same, as a last resort: the source's own requirements may change too."""
        return replace(self, overrules_source=True)

    def allows(self, change: Change) -> bool:
        is_sources = change.name in self.declared and not self.overrules_source
        is_fixed = change.overrules and (change.name in self.given or is_sources)
        if change.kind == "python" and not self.overrules_source:
            is_fixed = not admits(self.pythons, Target(change.name).full_python)
        return change.kind in self.kinds and not is_fixed
