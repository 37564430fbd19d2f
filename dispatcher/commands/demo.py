"""`demo`: real commands against the practice agent, each checked against what it should have done."""

import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from dispatcher.demo.playground import Playground
from dispatcher.model.errors import Refused, Stalled, TurnFailed

_COMMAND = "dispatch-ticket"
# This very installation, which need not be the one on PATH.
_OURSELVES = (sys.executable, "-P", "-c", "from dispatcher.cli import main; main()")
_BRIEFS = {
    "hasty.yaml": """\
role: builder
ticket: T-1
base: mian
spec: Retry a failed upload, as discussed earlier.
footprint: [src/upload.py]
""",
    "t-1.yaml": """\
role: builder
ticket: T-1
base: main
owner_intent: People retry by hand today, and should not have to.
spec: Retry a failed upload three times, then report the last error.
footprint: [src/upload.py, tests/test_retry.py]
must_pass: [tests tests/test_retry.py]
""",
    "t-2.yaml": """\
role: builder
ticket: T-2
base: main
owner_intent: Nobody can tell why an upload failed.
spec: Log each failed upload with its cause.
footprint: [src/log.py]
""",
    "backlog.yaml": """\
defaults:
  role: builder
  base: main
  owner_intent: The uploader has to be ready for its first release.
briefs:
  - {ticket: T-3, spec: Set a limit of 10 MB., footprint: [src/limit.py]}
  - {ticket: T-4, spec: Tell whether a file is within the limit., footprint: [src/fits.py], after: [T-3]}
  - {ticket: T-5, spec: Write a README., footprint: [README.md]}
""",
}
_FIRST_PROMPT = "prompt 1 in this pane was the command /flow:implement"


@dataclass(frozen=True)
class Step:
    """A command, and what it should do."""

    command: str
    exit_code: int = 0
    shows: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ran:
    """A command, and what it did."""

    scene: str
    command: str
    output: str
    exit_code: int


_SCENES = {
    "A hasty brief is refused, with all its findings at once, and its claim is rolled back.": (
        Step("cat hasty.yaml"),
        Step(
            f"{_COMMAND} send hasty.yaml --runtime practice",
            Refused.exit_code,
            shows=("'mian'", "owner_intent", "self-contained"),
        ),
        Step(f"{_COMMAND} status", shows=("No dispatch is live",)),
        Step("git branch", lacks=("t-1",)),
    ),
    "The corrected brief names a test, which must fail now. It gets a branch, a worktree and an agent.": (
        Step("cat .dispatch/config.yaml"),
        Step("cat t-1.yaml"),
        Step(f"{_COMMAND} send t-1.yaml --runtime practice", shows=("launched builder-t-1",)),
    ),
    'The agent commits a bug and says "All tests pass". The check fails, and goes back to it by itself.': (
        Step(f"{_COMMAND} wait builder-t-1 --timeout 60", shows=("done (turn 2", "2 commits")),
        Step(f"{_COMMAND} peek builder-t-1", shows=(_FIRST_PROMPT, "All tests pass", "AssertionError")),
        Step(f"{_COMMAND} check builder-t-1", shows=("done", "passed")),
    ),
    "A submit stalls (--no-submit stands in for a lost Enter). Resubmitting it, even twice, sends it once.": (
        Step(f"{_COMMAND} send t-2.yaml --runtime practice --no-submit", Stalled.exit_code, ("stalled",)),
        Step(f"{_COMMAND} peek builder-t-2", shows=("characters pasted]",), lacks=("prompt 1",)),
        Step(f"{_COMMAND} resubmit builder-t-2 --wait", shows=("done", _FIRST_PROMPT)),
        Step(f"{_COMMAND} resubmit builder-t-2 --wait", shows=("done", _FIRST_PROMPT)),
    ),
    "A follow-up is a new turn, with its own receipt. The agent counts two prompts, so none was doubled.": (
        Step(
            f"{_COMMAND} say builder-t-2 'Log the file name too.' --wait",
            shows=("done (turn 2", "prompt 2 in this pane was plain text"),
        ),
    ),
    "Both are checked together, on exactly the tree that would land. Then main moves, and they are closed.": (
        Step(f"{_COMMAND} land --all", shows=("builder-t-1: landed", "builder-t-2: landed")),
        Step("git log --oneline main", shows=("Retry three times", "Log the file's name")),
        Step("git worktree list", lacks=("builder-t",)),
    ),
    "All of it is on the record.": (
        Step(f"{_COMMAND} audit", shows=("refusal", "dispatch", "send-back", "resubmit", "say", "land")),
        Step(f"{_COMMAND} audit --verify"),
    ),
    "`run` does all that for a whole backlog, with nobody there. T-4 starts once T-3 has landed.": (
        Step("cat backlog.yaml"),
        Step(f"{_COMMAND} run backlog.yaml --runtime practice --timeout 120", shows=("3 landed.",)),
        Step("git log --oneline -3 main", shows=("Set a size limit", "whether a file fits", "Add a README")),
    ),
}


def play(place: Playground) -> Iterator[Ran]:
    """Run the demo, and yield each command as it finishes. Raises after one that went wrong."""
    for name, text in _BRIEFS.items():
        (place.repo / name).write_text(text)
    for scene, steps in _SCENES.items():
        for step in steps:
            done = place.run(*_argv(step.command))
            ran = Ran(scene, step.command, done.stdout.rstrip(), done.returncode)
            yield ran
            if fault := _fault(step, ran):
                raise TurnFailed(
                    f"the demo went wrong: `{step.command}` {fault}; run `dispatch-ticket doctor`. "
                    f"It said: {' '.join(ran.output.split())}"
                )


def _argv(command: str) -> list[str]:
    program, *arguments = shlex.split(command)
    if program == _COMMAND:
        return [*_OURSELVES, *arguments]
    return [program, *arguments]


def _fault(step: Step, ran: Ran) -> str | None:
    """Return the first thing that a command did wrong, or None."""
    if ran.exit_code != step.exit_code:
        return f"exited {ran.exit_code}, not {step.exit_code}"
    for text in step.shows:
        if text not in ran.output:
            return f"did not print {text!r}"
    for text in step.lacks:
        if text in ran.output:
            return f"printed {text!r}"
    return None
