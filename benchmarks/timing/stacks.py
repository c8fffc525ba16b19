"""Locks and installs real stacks, beside uv."""

import os
import shlex
import statistics

from timing.measure import ENVPIN, UV, beside, clear, heading, measure, medians, row, scratch

AIRFLOW = "apache-airflow[amazon,google,microsoft-azure,celery,cncf-kubernetes]==2.8.3"
TO_LOCK = {
    "tf-agents": ("2023-04-01", ["tf-agents==0.16.0", "tensorflow==2.12.0", "gym==0.23.0"]),
    "jupyter": ("2024-03-25", ["jupyter"]),
    "boto3": ("2024-03-25", ["boto3", "urllib3<1.25.4"]),
    "large": ("2024-03-25", [AIRFLOW, "jupyter"]),
}
TO_INSTALL = {
    "web": ("2024-03-25", ["django", "celery", "boto3", "fastapi", "sqlalchemy", "pytest"]),
    "science": ("2024-03-25", ["jupyter", "pandas", "scikit-learn", "matplotlib", "seaborn"]),
    "tensorflow": ("2023-04-01", ["tensorflow==2.12.0"]),
}


def _chosen(stacks, args):
    """Yield each stack's name and day, with a folder that holds its requirements."""
    for name, (day, requirements) in stacks.items():
        if not args.only or name in args.only:
            with scratch() as folder:
                (folder / "requirements.in").write_text("\n".join(requirements))
                yield name, day, folder


def _lock(day, args):
    command = [ENVPIN, "lock", "requirements.in", "--python", "3.10", "--as-of", day]
    return [*command, "--out", "lock", "--cache-dir", "cache", "--index-url", args.index]


def _round_of_locks(folder, day, args):
    envpin = _lock(day, args)
    uv = [UV, "pip", "compile", "requirements.in", "--generate-hashes", "--no-config"]
    uv += ["--python", args.python, "--python-version", "3.10", "--index-url", args.index]
    uv += ["--exclude-newer", f"{day}T23:59:59Z", "--cache-dir", "uv-cache"]
    clear(folder, "lock", "cache", "uv-cache")
    yield "uv cold", measure(uv, folder)
    yield "cold", measure(envpin, folder)
    for _ in range(3):
        yield "uv warm", measure([*uv, "--offline"], folder)
        clear(folder, "lock")
        yield "warm", measure(envpin, folder)
        yield "unchanged", measure(envpin, folder)


def locking(args):
    """Lock four stacks beside `uv pip compile`, after a round that fills the server's cache."""
    heading(
        "Stack", "Cold: uv", "envpin", "Warm: uv", "envpin", "Unchanged", "Peak MB, uv / envpin"
    )
    cold, warm = [], []
    for name, day, folder in _chosen(TO_LOCK, args):
        list(_round_of_locks(folder, day, args))
        runs = medians(_round_of_locks(folder, day, args) for _ in range(args.runs))
        cells = []
        for state, ratios in (("cold", cold), ("warm", warm)):
            uv = runs[f"uv {state}"]
            cells += [f"{uv.seconds:.2f} s", beside(runs[state], uv)]
            ratios.append(runs[state].seconds / uv.seconds)
        peaks = f"{runs['uv cold'].peak:.0f} / {runs['cold'].peak:.0f}"
        row(name, *cells, f"{runs['unchanged'].seconds:.2f} s", peaks)
    means = (f"({statistics.geometric_mean(each):.2f})" for each in (cold, warm) if each)
    row("Geometric mean", *(cell for mean in means for cell in ("", mean)), "", "")


def _installs(venv, args):
    """uv links its files by default, and `copy` is uv giving separate ones, as envpin does."""
    for tool, option in (("uv", ""), ("copy", "--link-mode copy")):
        uv = f"{shlex.quote(str(UV))} --no-config --no-python-downloads --cache-dir {tool}-cache"
        script = f"{uv} venv --python {shlex.quote(args.python)} {tool}-{venv} && "
        script += f"{uv} pip sync {option} --python {tool}-{venv} --require-hashes "
        yield tool, ["sh", "-c", f"{script} --index-url {args.index} lock/requirements.txt"]
    options = ["--cache-dir", "envpin-cache", "--index-url", args.index]
    yield "envpin", [ENVPIN, "sync", "lock", "--venv", f"envpin-{venv}", *options]


def _round_of_installs(folder, args):
    clear(folder, "envpin-cache", "uv-cache", "copy-cache")
    for state in ("cold", "warm", "warm"):
        for tool, command in _installs("env", args):
            clear(folder, f"{tool}-env")
            os.sync()  # or one tool would wait for the other's writes
            yield (tool, state), measure(command, folder)


def installing(args):
    """Install three stacks beside `uv venv` and `uv pip sync`."""
    tools = ("uv, copying", "envpin")
    heading("Stack", "Packages", "Cold: uv", *tools, "Warm: uv", *tools, "Peak MB")
    for name, day, folder in _chosen(TO_INSTALL, args):
        measure(_lock(day, args), folder)
        runs = medians(_round_of_installs(folder, args) for _ in range(args.runs))
        cells = [name, len(list(folder.glob("envpin-env/lib/*/site-packages/*.dist-info")))]
        for state in ("cold", "warm"):
            uv, copy, envpin = (runs[tool, state] for tool in ("uv", "copy", "envpin"))
            cells += [f"{uv.seconds:.2f} s", f"{copy.seconds:.2f} s", beside(envpin, copy)]
        row(*cells, f"{runs['envpin', 'cold'].peak:.0f}")
