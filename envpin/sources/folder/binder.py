"""Binder's files besides the declaration: apt.txt is read, and postBuild is reported."""

from envpin.base.paths import shown
from envpin.distributions.files import FolderTree, read_text
from envpin.sources.draft import Draft


def add_binder_files(draft: Draft, tree: FolderTree) -> None:
    # Binder looks at the top only if there is no such folder.
    home = next((f"{name}/" for name in ("binder", ".binder") if (tree.root / name).is_dir()), "")
    if f"{home}apt.txt" in tree.paths:
        from envpin.sources.readers import apt

        files = list(draft.files)
        apt.read(draft, tree.root / home / "apt.txt")
        draft.files = files  # it does not date the project
    if script := read_text(tree, f"{home}postBuild"):
        from envpin.sources.readers.shell import installs

        has_installs = any(any(installs(line[:2000])) for line in script.split("\n"))
        message = "Binder runs this script after installing, and envpin does not"
        message += ": what it installs is not locked" if has_installs else ""
        where, hint = shown(tree.root / home / "postBuild"), "run it with `envpin run`"
        hint = "add those packages with --with" if has_installs else hint
        draft.tell("warning" if has_installs else "note", "post-build", message, where, hint=hint)
