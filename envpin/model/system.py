"""What an environment needs besides Python distributions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from envpin.model.native import NativeNeed


@dataclass(frozen=True)
class System:
    """What packages need from outside Python."""

    apt: tuple[str, ...] = ()  # Debian packages, at run time
    build_apt: tuple[str, ...] = ()  # Debian packages, only to build sdists
    conda: tuple[str, ...] = ()  # conda-forge specs that stand in for `apt`
    cuda: tuple[str, ...] = ()  # conda-forge specs of the CUDA libraries, under `--gpu`
    env: Mapping[str, str] = field(default_factory=dict)
    build_conda: tuple[str, ...] = ()  # conda-forge specs that stand in for `build_apt`
    needs: tuple[NativeNeed, ...] = ()  # the same by package, until the native layer takes them

    def needs_of(self, by: str) -> tuple[NativeNeed, ...]:
        is_translated = self.conda or self.build_conda
        return (
            *(NativeNeed(spec, by) for spec in (*self.conda, *self.cuda)),
            *(NativeNeed(spec, by, "build") for spec in self.build_conda),
            *(NativeNeed(n, by, "apt") for n in (*self.apt, *self.build_apt) if not is_translated),
        )

    def __or__(self, other: System) -> System:
        """Join two systems. `other` wins where both set a variable."""
        return System(
            tuple(sorted({*self.apt, *other.apt})),
            tuple(sorted({*self.build_apt, *other.build_apt})),
            tuple(sorted({*self.conda, *other.conda})),
            tuple(sorted({*self.cuda, *other.cuda})),
            dict(sorted({**self.env, **other.env}.items())),
            tuple(sorted({*self.build_conda, *other.build_conda})),
            tuple(sorted({*self.needs, *other.needs})),
        )
