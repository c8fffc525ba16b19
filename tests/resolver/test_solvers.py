"""Both solvers against exhaustive search, on small cyclic graphs."""

import itertools
import random

import pytest
from packaging.requirements import Requirement

from envpin.index.grouping import build_listing
from envpin.index.pages import Link, Page
from envpin.model.errors import NoSolution
from envpin.model.release import Metadata
from envpin.model.requirement import parse
from envpin.model.target import Target
from envpin.resolver import backtracking, dead_ends, greedy
from envpin.resolver.problem import Problem
from envpin.resolver.solve import solve


class Memory:
    def __init__(self, graph):
        self.graph = graph

    def listing(self, name, index=""):
        files = [f"{name}-{version}-py3-none-any.whl" for version in self.graph.get(name, ())]
        return build_listing(name, Page("", [Link(f, f) for f in files]))

    def metadata(self, name, file):
        return Metadata(requires=tuple(self.graph[name][file.name.split("-")[1]]))

    def soon(self, task):
        pass

    def releases_matter_until(self, day):
        pass


def pins_for(graph, roots):
    solution = solve(Problem(Target("3.12"), tuple(map(parse, roots))), Memory(graph))
    return {name: solution.version(name) for name in solution.graph.pins}


def is_solution(graph, roots, pins):
    wanted = [*roots, *(text for name, version in pins.items() for text in graph[name][version])]
    return all(
        need.name in pins and pins[need.name] in need.specifier for need in map(need_of, wanted)
    )


def need_of(text, known={}):  # noqa: B006
    return known.get(text) or known.setdefault(text, Requirement(text))


def random_graphs(count, names="abcd"):
    rng = random.Random(7)
    for _ in range(count):
        yield {
            name: {
                version: [
                    f"{other}{rng.choice(['==', '!='])}{rng.randint(1, 3)}"
                    for other in names
                    if rng.random() < 0.45
                ]
                for version in "123"
            }
            for name in names
        }


@pytest.mark.parametrize("first_solver", ["resolvelib", "none"])
def test_random_graphs(first_solver, monkeypatch):
    monkeypatch.setattr(greedy, "solve", lambda search: None)
    if first_solver == "none":
        monkeypatch.setattr(backtracking, "solve", lambda search: None)
    names, solved = "abcd", 0
    for graph in random_graphs(150, names):
        choices = itertools.product([None, *"123"], repeat=len(names))
        attempts = ({n: v for n, v in zip(names, each, strict=True) if v} for each in choices)
        if any(is_solution(graph, "ab", pins) for pins in attempts):
            assert is_solution(graph, "ab", pins_for(graph, "ab"))
            solved += 1
        else:
            with pytest.raises(NoSolution):
                pins_for(graph, "ab")
    assert 30 < solved < 140


def outcome(graph, roots):
    try:
        return pins_for(graph, roots)
    except NoSolution as error:
        return error.message


@pytest.mark.parametrize("roots", [["a", "b"], ["a", "c!=3"]])
def test_skipping_dead_ends_changes_no_pin_and_no_explanation(roots, monkeypatch):
    monkeypatch.setattr(backtracking, "solve", lambda search: None)
    expected = [outcome(graph, roots) for graph in random_graphs(150)]
    monkeypatch.setattr(dead_ends, "TRIES_BEFORE_LOOKING", 0)
    assert [outcome(graph, roots) for graph in random_graphs(150)] == expected


@pytest.mark.parametrize("first_solver", ["resolvelib", "none"])
def test_the_greedy_pass_chooses_what_a_solver_would(first_solver, monkeypatch):
    answers, go = [], greedy.solve
    monkeypatch.setattr(greedy, "solve", lambda s: answers.append(go(s)) or answers[-1])
    if first_solver == "none":
        monkeypatch.setattr(backtracking, "solve", lambda search: None)
    found = [outcome(graph, "a") for graph in random_graphs(300)]
    assert 30 < sum(map(bool, answers)) < 270
    monkeypatch.setattr(greedy, "solve", lambda search: None)
    assert [outcome(graph, "a") for graph in random_graphs(300)] == found


def test_an_invalid_answer_of_the_first_solver_is_caught(monkeypatch):
    monkeypatch.setattr(greedy, "solve", lambda search: None)
    monkeypatch.setattr(backtracking, "solve", lambda search: {"a": 0, "b": 1})
    graph = {"a": {"1": ["b<2"]}, "b": {"1": [], "2": []}}
    assert pins_for(graph, "a") == {"a": "1", "b": "1"}


def test_long_backtracking_ends_at_the_newest_release_that_fits():
    graph = {
        "sdk": {str(n): [f"core=={n}"] for n in range(1, 200)},
        "core": {str(n): ["http>=2" if n > 20 else "http"] for n in range(1, 200)},
        "http": {"1": [], "2": []},
    }
    assert pins_for(graph, ["sdk", "http<2"]) == {"sdk": "20", "core": "20", "http": "1"}


@pytest.mark.parametrize("first_solver", ["resolvelib", "none"])
def test_a_prerelease_opened_by_a_later_requirement(first_solver, monkeypatch):
    monkeypatch.setattr(greedy, "solve", lambda search: None)
    if first_solver == "none":
        monkeypatch.setattr(backtracking, "solve", lambda search: None)
    graph = {"a": {"1": ["c>=1"]}, "b": {"1": ["c==2b1"]}, "c": {"1": [], "2b1": []}}
    assert pins_for(graph, "ab")["c"] == "2b1"


def test_a_conflict_does_not_open_prereleases():
    graph = {"a": {"1": ["gone"], "2rc1": []}}
    with pytest.raises(NoSolution):
        pins_for(graph, "a")


def test_a_dependency_gives_way_to_its_dependant_whatever_their_names():
    graph = {"a": {"1": [], "2": []}, "z": {"1": [], "2": ["a<2"]}}
    assert pins_for(graph, "az") == {"a": "1", "z": "2"}
