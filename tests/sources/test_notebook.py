import pytest

from envpin.base import document
from tests.sources.sources import messages, notebook, read, texts


@pytest.mark.parametrize(
    "cell",
    [
        "!yes | pip install a==1",
        "!CFLAGS='-O2 -g' pip install a==1",
        "!/opt/conda/bin/pip3.7 install a==1",
        "!sudo -H env X=1 python3 -u -mpip install a==1",
        '!"{sys.executable}" -m pip --no-cache-dir -q install a==1',
        "!pip --timeout 60 install a==1 2>&1 | tail -1",
        "!cd /tmp;pip install a==1;ls",
        "!(cd x && pip install a==1) >/dev/null",
        "!pip show a || pip install a==1 &",
        "!pip install a==1 &> /dev/null  # pip install b",
        "!bash -c 'source x && pip install a==1'",
        "!conda run -n base pip install a==1",
        "!uv pip install --system a==1",
        "!C:\\Python37\\Scripts\\pip.exe install a==1",
        "!easy_install a==1",
        "%system pip install a==1",
        "log = !pip install a==1",
        "if True:\n    !pip\tinstall  a == 1",
        "pip3 install a==1",
        "import os\nos.system('pip install a==1')",
        "%%sh\nif true; then pip install a==1; fi",
        "!echo pip install b && pip install a==1",
    ],
)
def test_an_install_command_is_read_however_it_is_spelt(cell):
    spec = read(notebook(cell), "x.ipynb")
    assert texts(spec) == ["a==1"] and spec.findings == ()


@pytest.mark.parametrize(
    "cell",
    [
        "!cat list | xargs pip install",
        "!pip install $(cat list)",
        "!poetry add a",
        "!python setup.py install",
        "subprocess.check_call([sys.executable, '-m', 'pip', 'install', name])",
    ],
)
def test_a_command_that_cannot_be_read_is_reported(cell):
    assert messages(read(notebook(cell), "x.ipynb"), "not-locked")


def test_each_command_has_its_own_line_and_the_file_is_not_searched_for_each(monkeypatch):
    searches, line_of = [], document.line_of
    monkeypatch.setattr(document, "line_of", lambda *a, **k: searches.append(a) or line_of(*a, **k))
    text = notebook(*(f"# é\n!pip install p{number}" for number in range(200)))
    spec = read(text, "x.ipynb")
    for need in spec.requirements:
        assert f'{need.name}"' in text.split("\n")[int(need.where.partition(":")[2]) - 1]
    assert len(spec.requirements) == 200 and len(searches) < 5
