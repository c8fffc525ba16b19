"""A saved model, as a source: the environment that opens it."""

from pathlib import Path

from envpin.base.paths import shown
from envpin.knowledge.import_map import look_up
from envpin.model.spec import Import, Need, Usage, Use
from envpin.sources.draft import Draft
from envpin.sources.lines import canonical, quoted
from envpin.sources.models.saved import read_model


def read(draft: Draft, path: Path) -> None:
    with draft.reading(path):
        model, where = read_model(path), shown(path)
    public = {n: m for n, m in model.public_names().items() if not _lies_beside(m, path)}
    imports = dict(map(look_up, [*model.loaders, *public]))
    draft.set(
        imports=tuple(
            Import(module, where, imports[module], f"loading the model imports {module}")
            for module in sorted(imports)
        ),
        usage=Usage(
            tuple(Use(n, public[n].count(".") + 1, True, path.name, where) for n in sorted(public))
        ),
        exhaustive=False,  # or a stamp would hash the whole file
    )
    for maker in model.makers:
        draft.add(Need(maker.name, canonical(maker.name + maker.saved), where))
    if model.python == "==2.7.*":
        draft.name_python("2.7", "the pickle's strings", where, "code")
    else:
        draft.limit_python(model.python, "the pickle's protocol")
    if private := ", ".join(sorted(model.names.keys() - public.keys())):
        message = f"the model also needs code that may be its author's own: {quoted(private)}"
        hint = "lock the project's folder, or name a distribution that has it with --with"
        draft.tell("warning", "unresolved-import", message, where, hint=hint)
    if imports and not any("==" in maker.saved or "," in maker.saved for maker in model.makers):
        message = "the file does not say which releases saved it"
        draft.tell("note", "source", message, where, hint="if you know when, add --as-of DATE")


def _lies_beside(module: str, path: Path) -> bool:
    top = path.with_name(module.partition(".")[0])
    return top.with_suffix(".py").is_file() or (top / "__init__.py").is_file()
