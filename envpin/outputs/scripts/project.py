"""Written by envpin, for images. Copies a project, builds it and links it, as project.json says.

    build SOURCE OUT   put the project, built, in OUT/project, and what links it in OUT/envpin
    link               install those links, once both folders are in /opt
    copy SOURCE OUT    copy a folder, without what git ignores and without secrets

Runs on Python 2.7 and later, with no envpin and no git.
"""

import codecs
import collections
import filecmp
import glob
import json
import os
import posixpath
import re
import shutil
import struct
import subprocess
import sys
import sysconfig
import tempfile
import zipfile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

HERE = os.path.dirname(os.path.abspath(__file__))
PACK_START, IS_PACK = b"#!/bin/sh\nenvpin_pack=", "it is a pack"
# A folder that holds one of these is an environment, a cache or envpin's own output.
NOT_SOURCE = ["pyvenv.cfg", "conda-meta", "bin/activate", "envpin.lock", "CACHEDIR.TAG"]
NOT_SOURCE += [".envpin-snapshot", ".envpin-cache"]
LEFTOVER = re.compile(
    r"(^|/)(\.(git|hg|svn|tox|nox|eggs|idea|vscode|hypothesis|ipynb_checkpoints|coverage|DS_Store)"
    r"|\.\w+_cache|__pycache__|\.envpin-.*)$|\.(py[co]|egg-info|sif)$|^build/(lib|bdist|temp)[^/]*$"
)
SECRET = re.compile(
    r"(^|/)([^/]*\.env|\.env[._-](?!example|sample|template|dist)[^/]*|\.envrc|[._]netrc|\.pypirc"
    r"|\.npmrc|\.pgpass|\.git-credentials|\.\w+_history|\.(ssh|aws|azure|gnupg|kube|kaggle))$"
)
KEY_NAME = re.compile(
    r"(^|/)(credentials|client_secret[^/]*|\.?secrets?|kaggle)\.(json|toml|ya?ml)$"
)
KEY_TEXT = re.compile(b'(^|\n|": ?")-----BEGIN [A-Z ]*PRIVATE KEY')
MAY_HOLD_SAMPLES = re.compile(r"(^|/)(tests?|testing|testdata|fixtures)/|\.(py|rst|md)$")
GLOB_PART = re.compile(
    r"(?:^|(?<=/))\*\*+(?:/|$)|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\.|.", re.DOTALL
)
CLASSES = {"alnum": "0-9A-Za-z", "alpha": "A-Za-z", "digit": "0-9", "lower": "a-z", "upper": "A-Z"}
VERSION_VARIABLES = ("SETUPTOOLS_SCM_PRETEND_VERSION", "PBR_VERSION", "PDM_BUILD_SCM_VERSION")


def native(value):
    # type: (Any) -> Any
    """Return bytes or parsed JSON with this Python's `str` for all text."""
    if isinstance(value, dict):
        return {native(key): native(each) for key, each in value.items()}
    if isinstance(value, list):
        return [native(each) for each in value]
    if isinstance(value, bytes) and not isinstance(value, str):
        return value.decode("utf-8", "surrogateescape")
    return value.encode("utf-8") if hasattr(value, "encode") and sys.version_info[0] == 2 else value


def read(path, size=-1):
    # type: (str, int) -> bytes
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(size)


def with_parent(path):
    # type: (str) -> str
    if not os.path.isdir(os.path.dirname(path)):
        os.makedirs(os.path.dirname(path))
    return path


def is_below(path, folder):
    # type: (str, str) -> bool
    return folder == "." or (path + "/").startswith(folder + "/")


def ignore_rules(text, prefix):
    # type: (bytes, str) -> list[tuple[Any, bool]]
    """Return each line of an ignore file as a pattern, and whether a match is ignored."""
    rules = []
    for line in native(text.replace(codecs.BOM_UTF8, b"")).replace("\r", "").split("\n"):
        line = re.sub(r"(?<!\\) +$", "", line)
        body = re.sub(r"^!|/$", "", line)
        if not body or line.startswith("#"):
            continue
        start = re.escape(prefix) + ("" if "/" in body else "(.*/)?")
        parts = map(glob_part, GLOB_PART.findall(body[body.startswith("/") :]))
        end = "(?<!/)/$" if line.endswith("/") else "(?<!/)/?$"  # a folder's path ends in a slash
        try:
            pattern = re.compile(start + "".join(parts) + end)
        except re.error:  # git passes over such a line too
            continue
        rules.append((pattern, not line.startswith("!")))
    return rules


def glob_part(part):
    # type: (str) -> str
    if part.startswith("**"):
        return "(.*/)?" if part.endswith("/") else ".+"
    if part.startswith("[") and len(part) > 1:
        members = re.sub(r"\[:(\w+):\]", lambda name: CLASSES.get(name.group(1), ""), part[1:])
        return "(?!/)[" + re.sub("^!", "^", members).replace("[", r"\[")
    return {"*": "[^/]*", "?": "[^/]"}.get(part, re.escape(part[-1]))


def git_folder(folder):
    # type: (str) -> str
    """Return a checkout's `.git`, which in a submodule is a file that names the real one."""
    named = native(read(os.path.join(folder, ".git"))).partition("gitdir:")[2].strip()
    return os.path.join(folder, named or ".git")


def tracked(git):
    # type: (str) -> list[str]
    """Return the paths in git's index, whose layout gitformat-index(5) gives."""
    data, paths, name, at = read(git + "/index") or b"\0" * 12, [], b"", 12
    version, count = struct.unpack(">II", data[4:12])
    fixed = 74 if re.search(b"(?i)objectformat *= *sha256", read(git + "/config")) else 62
    for _ in range(count):
        start = at + fixed + (2 if ord(data[at + fixed - 2 : at + fixed - 1]) & 0x40 else 0)
        dropped, byte = -1, 0x80
        while version == 4 and byte & 0x80:  # how much of the previous name this one drops
            byte, start = ord(data[start : start + 1]), start + 1
            dropped = (dropped + 1) * 128 + (byte & 0x7F)
        end = data.index(b"\0", start)
        name = (name[: len(name) - dropped] if version == 4 else b"") + data[start:end]
        at = end + 1 if version == 4 else at + (end - at + 8) // 8 * 8
        paths.append(native(name))
    return paths


def select(root, ignored=(), only=(".",)):
    # type: (str, Any, Any) -> tuple[list[str], dict[str, str]]
    """Return the files of a folder that may leave this machine, and why others were withheld.

    `ignored` is git's own list, which also knows the user's settings and the folders above.
    """
    found, withheld, in_git, built = [], {}, set(), set()  # type: Any, Any, Any, Any
    pending = [("", [], False)]  # type: list[tuple[str, Any, bool]]
    while pending:
        prefix, rules, is_inside_ignored = pending.pop()
        folder = os.path.join(root, prefix)
        if os.path.lexists(folder + ".git"):
            rules = ignore_rules(read(git_folder(folder) + "/info/exclude"), prefix)
            is_inside_ignored = False
            for path in (prefix + each for each in tracked(git_folder(folder))):
                while path and path not in in_git:
                    in_git.add(path)
                    path = posixpath.dirname(path)
        rules = rules + ignore_rules(read(folder + ".gitignore"), prefix)
        record = native(json.loads(native(read(folder + ".envpin-built.json") or b"{}")))
        built.update(prefix + path for path in record)
        for path in (prefix + name for name in os.listdir(folder)):
            full = os.path.join(root, path)
            is_folder = os.path.isdir(full) and not os.path.islink(full)
            shown = path + "/" * is_folder
            verdicts = [ignores for pattern, ignores in rules if pattern.match(shown)]
            is_ignored = is_inside_ignored or shown in ignored or verdicts[-1:] == [True]
            if (
                ((is_ignored or path in built) and path not in in_git)
                or LEFTOVER.search(path)
                or not any(is_below(path, each) or is_below(each, path) for each in only)
                or (is_folder and is_not_source(full))
            ):
                continue
            objection = objection_to(root, path)
            if objection:
                withheld[shown] = objection
            elif is_folder:
                pending.append((shown, rules, is_ignored))
            elif os.path.islink(full) or os.path.isfile(full):
                found.append(path)
    return sorted(found), withheld


def is_not_source(folder):
    # type: (str) -> bool
    return any(os.path.exists(os.path.join(folder, mark)) for mark in NOT_SOURCE)


def objection_to(root, path):
    # type: (str, str) -> str
    full = os.path.join(root, path)
    if SECRET.search(path) and not os.path.exists(os.path.join(full, "__init__.py")):
        return "it may hold a secret"
    if os.path.islink(full):
        is_inside = is_below(os.path.realpath(full), os.path.realpath(root))
        return "" if is_inside else "it is a link that leads outside the project"
    start = read(full, 8192)
    if (KEY_NAME.search(path) or KEY_TEXT.search(start)) and not MAY_HOLD_SAMPLES.search(path):
        return "it may hold a secret"
    return IS_PACK if start.startswith(PACK_START) else ""


def wanted(root, settings):
    # type: (str, Any) -> list[str]
    """Return the parts of `root` that are the project's.

    That is all of it, unless it only surrounds the project, or is someone's home.
    """
    project, start = settings["project"], settings["folder"]
    marks = (os.path.join(root, name) for name in (".bashrc", ".zshrc", ".profile", ".ssh"))
    is_home = any(map(os.path.exists, marks)) and not settings["is_locked"]
    if project == "." and not is_home:
        return ["."]
    parts = [project] * (project != ".")
    for word in settings["command"]:
        for name in {word}.union(re.split(r"[\s=;&|'\"]+|::", word)):
            path = posixpath.normpath(posixpath.join(start, name.replace("${PWD}", ".")))
            if name and path != "." and path.split("/")[0] not in ("", ".."):
                parts.append(path)
                beside = os.path.dirname(os.path.join(root, path))
                if path.endswith(".py") and os.path.isdir(beside):  # it may import those
                    names = (each for each in os.listdir(beside) if each.endswith(".py"))
                    parts += [posixpath.join(posixpath.dirname(path), each) for each in names]
    return parts


def located(settings, lock_folder):
    # type: (Any, str) -> Any
    """Fill in each `*` of the settings, which stands for a folder on the way to the lock's."""
    names = lock_folder.split("/")

    def filled(path):
        # type: (str) -> str
        return "/".join(names[n] if each == "*" else each for n, each in enumerate(path.split("/")))

    return dict(settings, project=filled(settings["project"]), folder=filled(settings["folder"]))


def copy_files(root, paths, out):
    # type: (str, Any, str) -> None
    with_parent(os.path.join(out, ""))
    for path in paths:
        source, target = os.path.join(root, path), with_parent(os.path.join(out, path))
        if os.path.lexists(target):
            os.unlink(target)
        if os.path.islink(source):  # as a relative one, so that it can be moved
            way = os.path.relpath(*map(os.path.realpath, (source, os.path.dirname(source))))
            os.symlink(way, target)
        else:
            shutil.copy2(source, target)


def copy(root, out, only=(".",)):
    # type: (str, str, Any) -> list[str]
    lines = os.environ.get("IGNORED", "").split("\n")  # git quotes an unusual name as C does
    unquoted = (codecs.escape_decode(e[1:-1].encode())[0] if e[:1] == '"' else e for e in lines)
    paths, withheld = select(root, set(map(native, unquoted)), only)
    for path in sorted(withheld):
        sys.stderr.write("%s is left out, since %s\n" % (path, withheld[path]))
    copy_files(root, paths, out)
    return paths


def lend_history(root, scratch):
    # type: (str, str) -> bool
    """Let git describe the scratch copy, since a build may take its version from there."""
    script = """
        export GIT_CONFIG_GLOBAL="$2.config" && git config --global safe.directory '*' &&
        git clone -q --shared --no-checkout --template= "$1" "$2" && cd "$2" &&
        git read-tree HEAD && git ls-files -z | git update-index -z --assume-unchanged --stdin &&
        git rev-parse HEAD"""
    with open(os.devnull, "w") as null:
        command = ["sh", "-c", script, "sh", root, scratch]
        return not subprocess.call(command, stdout=null, stderr=null)


def made_from(folder, package, variables):
    # type: (str, Any, Any) -> str
    """Return a folder with a package's unpacked wheel, or else with its metadata, or with none."""
    out = tempfile.mkdtemp()
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", out]
    if not subprocess.call(pip + ["--no-cache-dir", "."], cwd=folder, env=variables):
        (path,) = glob.glob(out + "/*.whl")
        with zipfile.ZipFile(path) as wheel:
            for member in wheel.infolist():
                is_program = member.external_attr >> 16 & 0o100 or member.filename.endswith("/")
                os.chmod(wheel.extract(member, out), 0o755 if is_program else 0o644)
        os.unlink(path)
    elif package["is_required"]:
        sys.exit("error: %s does not build, and cannot run unbuilt" % package["name"])
    else:
        sys.stderr.write("warning: %s does not build, so it is linked unbuilt\n" % package["name"])
        command = [sys.executable, "setup.py", "dist_info", "--egg-base", out]
        subprocess.call(command, cwd=folder, env=variables)
    return out


def place(made, tree, paths, default):
    # type: (str, str, Any, str) -> tuple[dict[str, str], list[str]]
    """Move a wheel's modules into the tree, which would otherwise hide them from its own tests.

    Return where each top-level name lies, and the files that the tree lacked.
    """
    members, namesakes = {}, collections.defaultdict(list)  # type: Any, Any
    for parent, _, names in os.walk(made):
        for full in (os.path.join(parent, name) for name in names):
            name = re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", os.path.relpath(full, made))
            if not re.match(r"[^/]+\.(dist-info/|data/|pth$)|.*\.py[co]$", name):
                members[name] = full
    for path in paths:
        namesakes[posixpath.basename(path)].append(path)
    votes = collections.Counter()  # type: Any
    for name, full in members.items():
        top, slash, rest = name.partition("/")
        for path in namesakes[posixpath.basename(name)]:
            if path.endswith(slash + rest) and os.path.isfile(os.path.join(tree, path)):
                is_same = filecmp.cmp(full, os.path.join(tree, path), shallow=False)
                home = path[: len(path) - len(slash + rest)]
                votes[top, home] += is_same + (home == posixpath.normpath(default + "/" + top))
    ranked = sorted(votes, key=lambda v: (votes[v], v[1].endswith(v[0]), -len(v[1]), v))
    homes = dict(vote for vote in ranked if votes[vote])
    new = []
    for name, full in members.items():
        top, slash, rest = name.partition("/")
        path = homes.setdefault(top, posixpath.normpath(default + "/" + top)) + slash + rest
        new += [] if os.path.lexists(os.path.join(tree, path)) else [path]
        if not os.path.islink(os.path.join(tree, path)):
            shutil.copy(full, with_parent(os.path.join(tree, path)))
        os.unlink(full)
    return homes, new


def build(root, out):
    # type: (str, str) -> None
    text = read(HERE + "/project.json")
    settings = native(json.loads(native(text)))
    if not os.listdir(root):
        sys.exit("error: the project is missing; use the command at the top of the Dockerfile")
    is_known = "*" not in (settings["project"] + "/" + settings["folder"]).split("/")
    for parent, folders, _ in () if is_known else os.walk(root):
        folders[:] = sorted(name for name in folders if name != ".git")
        if read(parent + "/install/project.json") == text:
            settings = located(settings, os.path.relpath(parent, root))
            break
    tree, links, scratch = out + "/project", out + "/envpin", tempfile.mkdtemp() + "/project"
    paths = copy(root, tree, wanted(root, settings))
    with_parent(os.path.join(tree, settings["folder"], ""))
    variables = dict(os.environ, PIP_NO_INDEX="1")
    if settings["packages"]:
        top = os.path.join(root, settings["project"])
        top = top if os.path.lexists(top + "/.git") else root
        inside = os.path.normpath(os.path.join(scratch, os.path.relpath(top, root)))
        if not lend_history(top, with_parent(inside)) and not os.path.exists(top + "/PKG-INFO"):
            variables.update(dict.fromkeys(VERSION_VARIABLES, settings["version"]))
        copy_files(tree, paths, scratch)
        for path in (os.path.join(scratch, each) for each in paths if each.endswith(".pyx")):
            os.utime(path, None)  # so that Cython never takes old C for current

    def in_project(path):
        # type: (str) -> str
        return posixpath.normpath(posixpath.join(settings["project"], path))

    roots = [in_project(each) for each in settings["roots"]]
    for number, package in enumerate(settings["packages"]):
        folder = in_project(package["folder"])
        made = made_from(os.path.join(scratch, folder), package, variables)
        default = next((each for each in roots if is_below(each, folder)), folder)
        homes, new = place(made, tree, [path for path in paths if is_below(path, folder)], default)
        copy_files(tree, new, links + "/built")
        for name, home in sorted(homes.items()):
            if posixpath.basename(home) == name:
                roots.append(posixpath.dirname(home) or ".")
            else:
                os.symlink("../../project/" + home, with_parent(links + "/renamed/" + name))
        shutil.move(made, with_parent("%s/wheels/%d" % (links, number)))
    with open(with_parent(links + "/project.json"), "w") as file:
        json.dump(dict(settings, roots=roots), file)
    shutil.copy(HERE + "/project.py", links)
    subprocess.check_call(["chmod", "-R", "u+w,go+rX", out])
    shutil.rmtree(os.path.dirname(scratch))


def is_met(line, versions):
    # type: (str, dict[str, str]) -> bool
    """Tell whether a line of metadata is anything but a requirement that the lock departs from."""
    if not line.startswith("Requires-Dist:"):
        return True
    module = __import__("pip._vendor.packaging.requirements", fromlist=["Requirement"])
    try:
        need = module.Requirement(line.partition(":")[2].strip())
        if need.marker and not need.marker.evaluate({"extra": ""}):
            return True
        return bool(need.specifier.contains(versions[normalised(need.name)], prereleases=True))
    except (KeyError, ValueError):
        return False


def normalised(name):
    # type: (str) -> str
    return re.sub(r"[-_.]+", "_", name).lower()


def metadata_in(folder):
    # type: (str) -> tuple[str, str, str]
    """Return the name, the version and the whole text of a .dist-info or an .egg-info."""
    text = native(read(folder + "/METADATA") or read(folder + "/PKG-INFO") or read(folder))
    fields = dict(reversed(re.findall(r"(?m)^(Name|Version): *(\S+)", text)))
    return normalised(fields.get("Name", "")), fields.get("Version", "0"), text


def install(info, versions):
    # type: (str, dict[str, str]) -> None
    """Install what is left of a wheel: its metadata, scripts and data."""
    name, version, text = metadata_in(info)
    headers, gap, description = text.partition("\n\n")
    # pkg_resources would start no script or plugin of a package with an unmet requirement.
    text = "\n".join(line for line in headers.split("\n") if is_met(line, versions))
    made, stem = os.path.dirname(info), "%s-%s" % (name, version.replace("-", "_"))
    own = {
        "METADATA": text + gap + description,
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "RECORD": "",
    }
    archive = "%s/%s-py2.py3-none-any.whl" % (tempfile.mkdtemp(), stem)
    with zipfile.ZipFile(archive, "w") as wheel:
        for path in (os.path.join(at, each) for at, _, names in os.walk(made) for each in names):
            top, _, rest = os.path.relpath(path, made).partition("/")
            if top.endswith((".dist-info", ".data")) and rest not in own:
                wheel.write(path, "%s.%s/%s" % (stem, top.rpartition(".")[2], rest))
        own["RECORD"] = "".join('"%s",,\n' % each for each in wheel.namelist())
        own["RECORD"] += "".join("%s.dist-info/%s,,\n" % (stem, each) for each in own)
        for each in own:
            wheel.writestr("%s.dist-info/%s" % (stem, each), own[each])
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-cache-dir"]
    subprocess.check_call(pip + ["--disable-pip-version-check", archive])
    shutil.rmtree(os.path.dirname(archive))


def link():
    # type: () -> None
    settings = native(json.loads(native(read(HERE + "/project.json"))))
    site, top = sysconfig.get_path("purelib"), os.path.dirname(HERE)
    own = glob.glob(HERE + "/wheels/*/*.dist-info")
    locked = dict(metadata_in(each)[:2] for each in glob.glob(site + "/*-info"))
    versions = dict(dict(metadata_in(each)[:2] for each in own), **locked)
    for info in own:
        if metadata_in(info)[0] not in locked:
            install(info, versions)
    roots = [os.path.normpath(os.path.join(top, "project", each)) for each in settings["roots"]]
    with open(site + "/__editable__.project.pth", "w") as file:
        file.writelines(each + "\n" for each in roots + glob.glob(HERE + "/renamed"))
    if settings["folder"] != ".":
        os.symlink("project/" + settings["folder"], top + "/work")


if __name__ == "__main__":
    commands = {"build": build, "link": link, "copy": copy}  # type: Any
    commands[sys.argv[1]](*sys.argv[2:])
