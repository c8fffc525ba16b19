"""`check`: is a lock current with its source, untouched, and still installable?"""

from collections.abc import Iterator

from envpin.base.threads import concurrently
from envpin.freshness.stale import relock_command, stale_findings
from envpin.index.locked_files import LockedFiles
from envpin.knowledge.rules.loading import load_rules
from envpin.lockfile.store import altered_files, digest
from envpin.locking.options import applied
from envpin.model.finding import Finding
from envpin.model.lock import File, Package, Resolution, StoredLock
from envpin.model.names import name_of
from envpin.model.rule import Subject
from envpin.model.settings import Settings
from envpin.model.spec import Spec
from envpin.outputs.folder import render

_THREADS = 16


def local_findings(stored: StoredLock, settings: Settings) -> tuple[list[Finding], Spec | None]:
    """Return what can be found with no network, and the source if it could be read."""
    run = f"run `{relock_command(stored)}`"
    altered = altered_files(stored)
    findings = [
        Finding("edited", "error", f"{name} {state} the lock rendered it", hint=run)
        for name in altered
        for state in ["is not as" if (stored.folder / name).exists() else "is missing, though"]
    ]
    today = {name: digest(text.encode()) for name, text in render(stored.lock).items()}
    if today != stored.lock.rendered:
        message = "this envpin would render the lock's files differently"
        findings.append(Finding("newer-templates", "note", message, hint=f"to update them, {run}"))
    stale, spec = stale_findings(stored, settings)
    findings += stale
    if spec:
        findings += _rule_findings(stored, spec, run)
    return findings, spec


def _rule_findings(stored: StoredLock, spec: Spec, run: str) -> Iterator[Finding]:
    options = stored.lock.request.options
    files = applied(spec, options, stored.folder).rule_files
    rules = load_rules(files, builtin=options.rules is not False)
    new: set[str] = set()
    for resolution in stored.lock.resolutions:
        known = {(each.rule, each.package): set(each.effects) for each in resolution.rules}
        locked = resolution.versions
        for package in resolution.packages:
            # A rule's own additions are in `requires`, but were not in the metadata.
            own = (rule for rule in resolution.rules if rule.package == package.name)
            added = {name_of(text) for rule in own for text in rule.values("add")}
            subject = Subject(
                package.name,
                package.version,
                resolution.target,
                package.released,
                frozenset(map(name_of, package.requires)) - added,
                not package.from_source and not package.files[0].name.endswith("-any.whl"),
                package.from_source,
            )
            for effect in rules.effects(subject):
                if set(effect.recorded(locked)) - known.get((effect.rule, package.name), set()):
                    new.add(effect.rule)
    if new:
        message = f"newer rules match this lock: {', '.join(sorted(new))}"
        yield Finding("newer-rules", "note", message, hint=f"to apply them, {run}")


def index_findings(stored: StoredLock, settings: Settings) -> list[Finding]:
    """Report each locked file that the index has deleted, yanked or changed."""
    packages = {
        (each.name, each.version, each.files): each
        for resolution in stored.lock.resolutions
        for package in (*resolution.packages, *filter(None, [resolution.pip]))
        for each in (package, *package.build)
        if not each.origin
    }
    files, run = LockedFiles(stored, settings, refresh=True), relock_command(stored)

    def examine(package: Package, file: File) -> Finding | None:
        remote, names = files.locate(package, file), (package.name,)
        if remote is None:
            code, message = "deleted", "is no longer on the index"
        elif remote.sha256 and remote.sha256 != file.sha256:
            code, message = "hash-changed", "has another hash on the index than in the lock"
        elif remote.yanked and not package.yanked:
            code, message = "yanked", f"was yanked ({remote.yanked})"
        else:
            return None
        return Finding(code, "error", f"{file.name} {message}", names, f"run `{run} --refresh`")

    pairs = [(package, file) for package in packages.values() for file in package.files]
    settings.progress.step(f"Looking for {len(pairs)} files on the index")
    findings = list(filter(None, concurrently(lambda pair: examine(*pair), pairs, _THREADS)))
    for resolution in stored.lock.resolutions:
        if resolution.native.packages:
            findings += _channel_findings(resolution, f"run `{run} --refresh`", settings)
    return findings


def _channel_findings(resolution: Resolution, hint: str, settings: Settings) -> Iterator[Finding]:
    """Yield each conda package that the channel has deleted or changed."""
    from envpin.conda.channel import Channel

    packages = resolution.native.packages
    records = Channel(resolution.target, settings).records_of(packages)
    listed = {record.file_name: (record.sha256 or b"").hex() for record in records}
    builds = {f"{r.name.normalized}={r.version}={r.build}" for r in records}
    for package in packages:
        # A build that is there in both of conda's formats is listed in the newer one.
        if package.pin not in builds:
            code, message = "deleted", f"is no longer on {package.channel_name}"
        elif listed.get(package.filename, package.sha256) != package.sha256:
            code, message = (
                "hash-changed",
                f"has another hash on {package.channel_name} than in the lock",
            )
        else:
            continue
        yield Finding(code, "error", f"{package.filename} {message}", (package.name,), hint)
