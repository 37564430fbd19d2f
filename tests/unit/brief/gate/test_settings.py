import pytest

from dispatcher.brief.settings import RUNTIMES, WantedAgent
from dispatcher.model.limits import Limits
from dispatcher.runtimes import registry


def test_a_brief_can_name_every_real_runtime():
    assert {*RUNTIMES, "practice"} == {runtime.name for runtime in registry.RUNTIMES}


def test_a_typed_brief_sets_its_agent_and_its_limits(checkout):
    brief = checkout.typed(model="opus[1m]", effort="high", time_limit="30m", token_budget="200k")
    assert checkout.rules(brief) == []
    assert checkout.compile(brief).wanted_agent == WantedAgent(None, "opus[1m]", "high")
    assert checkout.compile(brief).limits == Limits(1800, 200_000)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("model", "--yolo"),
        ("model", "opus --yolo"),
        ("model", "opus\n--yolo"),
        ("effort", 'high",sandbox="none'),
        ("runtime", "node"),
        ("time_limit", "soon"),
        ("token_budget", "0"),
    ],
)
def test_a_typed_value_that_does_not_fit_is_refused_and_never_used(checkout, key, value):
    brief = checkout.typed(**{key: value})
    assert checkout.rules(brief) == ["setting"]
    assert checkout.compile(brief).wanted_agent == WantedAgent()


@pytest.mark.parametrize(
    "line",
    [
        "Model: the user model",
        "Model: User",
        "Effort: 2 days",
        "Effort: high",
        "Runtime: node",
        "Time limit: Friday",
    ],
)
def test_prose_in_a_text_brief_sets_nothing(checkout, line):
    brief = checkout.text_with(line)
    assert checkout.rules(brief) == []
    assert checkout.compile(brief).wanted_agent == WantedAgent()
    assert checkout.compile(brief).limits == Limits()


def test_a_text_brief_that_names_a_runtime_chooses_its_agent(checkout):
    brief = checkout.text_with("Runtime: Codex", "Model: the user model", "Model: `gpt-5`", "Effort: 2 days")
    assert checkout.compile(brief).wanted_agent == WantedAgent("codex", "gpt-5", None)


def test_a_projects_own_field_chooses_nothing(checkout):
    checkout.write(".dispatch/config.yaml", "fields: [Effort]\n")
    brief = checkout.typed(effort="2 days")
    assert checkout.rules(brief) == []
    assert checkout.compile(brief).wanted_agent == WantedAgent()
