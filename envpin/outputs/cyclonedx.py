"""A CycloneDX 1.6 software bill of materials. It has no time or serial number, so it diffs well."""

import json
from urllib.parse import quote

from envpin.base.urls import is_url, without_credentials
from envpin.model.lock import Lock
from envpin.model.names import name_of
from envpin.model.native import CondaPackage
from envpin.outputs.pins import Pin, merged

_ROOT = "environment"


def cyclonedx(lock: Lock) -> str:
    locked = merged(lock.resolutions)
    tools = merged(lock.resolutions, lambda r: (tool for p in r.packages for tool in p.build))
    components = {pin.package.pin: _component(pin, "excluded") for pin in tools}
    components |= {pin.package.pin: _component(pin, "required") for pin in locked}
    conda = [package for resolution in lock.resolutions for package in resolution.native.packages]
    components |= {_reference(package): _conda_component(package) for package in conda}
    root = {"type": "application", "bom-ref": _ROOT, "name": lock.name}
    bom = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "envpin"}]},
            "component": root | ({"description": lock.description} if lock.description else {}),
            "properties": [{"name": "envpin:python", "value": each} for each in lock.pythons],
        },
        "components": [components[reference] for reference in sorted(components)],
        "dependencies": _dependencies(lock),
    }
    return json.dumps(bom, indent=2) + "\n"


def _component(pin: Pin, scope: str) -> dict[str, object]:
    package, origin = pin.package, pin.package.origin
    component: dict[str, object] = {
        "type": "library",
        "bom-ref": package.pin,
        "name": package.name,
        "version": package.version,
        "scope": scope,
    }
    # A purl says "this release on the public index", which a fork or a local folder is not.
    if origin is None:
        component["purl"] = f"pkg:pypi/{package.name}@{quote(package.version)}"
    elif is_url(origin.location):
        url = quote(without_credentials(origin.location), safe="%/:?=&@+,")
        place = {"type": "vcs" if origin.kind == "git" else "distribution", "url": url}
        pinned = {"comment": f"commit {origin.commit}"} if origin.commit else {}
        component["externalReferences"] = [place | pinned]
    elif origin.commit:  # a local repository has no address to refer to
        component["pedigree"] = {"commits": [{"uid": origin.commit}]}
    if pin.files:
        component["hashes"] = [{"alg": "SHA-256", "content": h} for h in sorted(pin.hashes)]
    component["properties"] = [{"name": "envpin:platform", "value": p} for p in pin.platforms]
    return component


def _reference(package: CondaPackage) -> str:
    return f"{package.subdir}/{package.filename}"


def _conda_component(package: CondaPackage) -> dict[str, object]:
    channel = quote(package.channel_name)
    where = f"build={quote(package.build)}&channel={channel}&subdir={package.subdir}"
    return {
        "type": "library",
        "bom-ref": _reference(package),
        "name": package.name,
        "version": package.version,
        "scope": "excluded" if package.build_only else "required",
        "purl": f"pkg:conda/{package.name}@{quote(package.version)}?{where}",
        "hashes": [{"alg": "SHA-256", "content": package.sha256}],
    }


def _dependencies(lock: Lock) -> list[dict[str, object]]:
    edges: dict[str, set[str]] = {_ROOT: set()}
    for resolution in lock.resolutions:
        references = {package.name: package.pin for package in resolution.packages}
        for package in resolution.packages:
            edges.setdefault(package.pin, set())
            parents = [references[name] for name in package.via if name in references]
            for parent in parents + ([_ROOT] if package.asked or not parents else []):
                edges.setdefault(parent, set()).add(package.pin)
        layer = {package.name: _reference(package) for package in resolution.native.to_run}
        for each in resolution.native.to_run:
            edges[_reference(each)] = {layer[name] for name in each.depends if name in layer}
        for need in resolution.native.needs:
            if child := layer.get(name_of(need.spec)):
                edges[references.get(need.by, _ROOT)].add(child)
    return [{"ref": parent, "dependsOn": sorted(edges[parent])} for parent in sorted(edges)]
