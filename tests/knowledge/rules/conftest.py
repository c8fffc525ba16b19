import pytest

from envpin.knowledge.rules.loading import load_rules


@pytest.fixture
def rules_from(tmp_path):
    """Load one rule for each body. A body's first line is line 5 of the file, if it is first."""

    def load(*bodies, builtin=False):
        rules = [
            f"[[rule]]\nid = 'r{n}'\nreason = 'Why.'\n{body}\n" for n, body in enumerate(bodies)
        ]
        (tmp_path / "mine.toml").write_text("format = 1\n" + "".join(rules))
        return load_rules([tmp_path / "mine.toml"], builtin=builtin)

    return load
