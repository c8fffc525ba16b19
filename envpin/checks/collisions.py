"""One finding for each pair of distributions that cannot share an environment."""

from collections.abc import Iterable, Mapping, Sequence

from envpin.checks.overlaps import Distribution, Overlap
from envpin.distributions.modules import importable_modules, installed_path, module_of
from envpin.model.finding import Finding
from envpin.model.names import is_nightly
from envpin.model.spec import AcceptedOverlap
from envpin.model.words import counted

_EXAMPLES = 3


def collision_findings(
    distributions: Iterable[Distribution],
    overlaps: Iterable[Overlap],
    accepted: Sequence[AcceptedOverlap],
) -> list[Finding]:
    by_name = {each.name: each for each in distributions}
    reasons = {tuple(sorted(overlap.packages)): overlap.reason for overlap in accepted}
    return [_finding(overlap, by_name, reasons.get(overlap.names)) for overlap in overlaps]


def _finding(
    overlap: Overlap, by_name: Mapping[str, Distribution], accepted: str | None
) -> Finding:
    code, message = overlap.code, describe(overlap)
    if not overlap.harmful:
        return Finding(code, "note", message, overlap.names)
    if accepted is not None:
        return Finding(code, "note", f"{message}\nAccepted: {accepted}", overlap.names)
    keep, drop, why = keep_and_drop(overlap, by_name)
    return Finding(
        code,
        "warning",
        f"{message}\n{_origin(overlap.first)}; {_origin(overlap.second)}.",
        overlap.names,
        f"keep {keep.name} ({why}) and lock again with --without {drop.name}",
    )


def describe(overlap: Overlap) -> str:
    """Describe what a pair has in conflict, with examples."""
    pair = f"{overlap.first} and {overlap.second}"
    if not overlap.harmful:
        return (
            f"{pair} both ship {with_examples(overlap.strays, 'stray file')}, which does no harm."
        )
    faults = []
    if overlap.files:
        faults.append(f"overwrite each other in {with_examples(overlap.files, 'file')}")
    if overlap.scripts:
        faults.append(f"give different targets to {with_examples(overlap.scripts, 'script')}")
    if overlap.plugins:
        faults.append(f"both declare {with_examples(overlap.plugins, 'plugin')}")
    if overlap.shadows:
        modules = [shadow.module for shadow in overlap.shadows]
        first = overlap.shadows[0]
        faults.append(
            f"both provide {with_examples(modules, 'module')}: on import, {first.winning_path} "
            f"of {first.winner} hides {first.hidden_path}"
        )
    return f"{pair} {', and '.join(faults)}."


def with_examples(items: Sequence[str], noun: str) -> str:
    """Write a count as `4 files (a, b, c, ...)`, with the shallowest paths as examples."""
    examples = sorted(items, key=lambda item: (item.count("/"), item))[:_EXAMPLES]
    more = ", ..." if len(items) > _EXAMPLES else ""
    return f"{counted(len(items), noun)} ({', '.join(examples)}{more})"


def _origin(each: Distribution) -> str:
    origins = ["asked for"] if each.asked else []
    if each.via:
        origins.append(f"required by {', '.join(sorted(each.via))}")
    return f"{each.name} is {' and '.join(origins) or 'required by nothing'}"


def keep_and_drop(
    overlap: Overlap, by_name: Mapping[str, Distribution]
) -> tuple[Distribution, Distribution, str]:
    """Return the distribution to keep, the one to leave out, and the reason."""
    one, other = overlap.first, overlap.second
    ours, theirs = _merits(one, other, by_name), _merits(other, one, by_name)
    for (why, our), (_, their) in zip(ours, theirs, strict=True):
        if our != their:
            return (one, other, why) if our > their else (other, one, why)
    return one, other, "either would do"


def _merits(
    each: Distribution, rival: Distribution, by_name: Mapping[str, Distribution]
) -> list[tuple[str, int]]:
    """List the reasons to keep `each`, weightiest first."""
    words, rival_words = set(each.name.split("-")), set(rival.name.split("-"))
    # Builds of one project, as opencv-python and opencv-python-headless, stand in for each other.
    akin = words < rival_words or rival_words < words or len(words & rival_words) > 1
    builds = akin and importable_modules(each.contents) == importable_modules(rival.contents)
    dependants = [by_name[name] for name in each.via if name in by_name]
    own_nightly = is_nightly(each.name) and any(
        not is_nightly(dependant.name) and _series(dependant) == _series(each)
        for dependant in dependants
    )
    is_required = bool(set(each.via) - {rival.name})
    # A fork, as pygame-ce is of pygame, looks like a build but has modules of its own.
    is_needed_fork = builds and is_required and not words < rival_words
    is_needed_fork &= bool(_modules(each) - _modules(rival))
    is_needed_fork &= not set(rival.via) - {each.name}
    return [
        ("the stack was released with it", own_nightly),
        ("a stable release", not is_nightly(each.name)),
        ("other packages need what only it has", is_needed_fork),
        ("you asked for it", builds and each.asked),
        ("the more specific build", builds and len(words)),
        ("other packages require it", is_required),
        ("you asked for it", each.asked),
        ("it has more files", len(each.contents.files)),
    ]


def _modules(each: Distribution) -> set[str]:
    return {module_of(installed_path(path)) for path in each.contents.files} - {""}


def _series(each: Distribution) -> list[str]:
    return each.version.split(".")[:2]
