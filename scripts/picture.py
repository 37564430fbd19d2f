"""Takes two tickets to landed commits in a real terminal, and saves what it shows."""

import io
import re
import shlex

import yaml
from rich.console import Console
from rich.text import Text
from rig.model import Hold, Say, Shell
from rig.world import CHECKOUT, World, until

from dispatcher.demo.exercise import COMMITS, PROJECT
from dispatcher.demo.work import write_files

WIDTH, PROMPT = 120, "$ "
DEFAULTS = {"role": "builder", "base": "main", "owner_intent": "Uploads fail on trains."}
TODAY = [
    {
        "ticket": "T-1",
        "spec": "Retry a failed upload three times.",
        "footprint": ["src/upload.py", "tests/test_retry.py"],
        "must_pass": ["tests tests/test_retry.py"],
    },
    {"ticket": "T-2", "spec": "Log each failed upload.", "footprint": ["src/log.py"]},
]
HASTY = {"ticket": "T-3", "base": "mian", "spec": "Upload in parallel.", "footprint": ["src/up*.py"]}


def lay_out(world):
    write_files(world.repo, PROJECT)
    world.git("add", ".")
    world.git("commit", "-qm", "Upload a file")
    world.role("builder", delivers="commits")
    world.write(world.repo / "today.yaml", yaml.safe_dump({"defaults": DEFAULTS, "briefs": TODAY}))
    world.write(world.repo / "t-3.yaml", yaml.safe_dump(DEFAULTS | HASTY))
    world.write(world.home / ".tmux.conf", f"set -g default-size {WIDTH}x80\n")


def committing(commit):
    writes = [f"printf %s {shlex.quote(text)} > {name}" for name, text in commit.files.items()]
    return Shell(" && ".join([*writes, "git add -A", f"git commit -qm {shlex.quote(commit.subject)}"]))


def script_model(world):
    """Return the step at which T-1's agent has been told of its failure."""
    bug, mend, log, _ = COMMITS
    told = Hold(committing(mend))
    steps = [
        committing(bug),
        Say("All tests pass."),
        told,
        Say("The check was right: it retried only twice."),
    ]
    world.model.script(*steps, when="Dispatch-Id: builder-t-1\n")
    world.model.script(committing(log), Say("Failures are logged."), when="Dispatch-Id: builder-t-2\n")
    return told


def run(world, terminal, command):
    before = world.screen(terminal).count(f"\n{PROMPT.strip()}")
    world.press(terminal, command, "Enter")
    until(lambda: world.screen(terminal).count(f"\n{PROMPT.strip()}") > before)


def play(world):
    """Return what the terminal shows in the end."""
    lay_out(world)
    told = script_model(world)
    terminal = world.window(["env", f"PS1={PROMPT}", "bash", "--norc"], world.repo)
    world.see(terminal, PROMPT.strip())
    run(world, terminal, "dispatch-ticket fleet today.yaml")
    run(world, terminal, "dispatch-ticket send t-3.yaml")
    until(told.reached.is_set)
    world.run("wait", "builder-t-2")
    run(world, terminal, "dispatch-ticket status")
    run(world, terminal, "dispatch-ticket audit | grep -o 'send-back.*'  # T-1 said that all tests pass")
    told.release()
    run(world, terminal, "dispatch-ticket wait builder-t-1")
    run(world, terminal, "dispatch-ticket check builder-t-2")
    run(world, terminal, "dispatch-ticket land --all")
    shown = world.tmux("capture-pane", "-p", "-e", "-t", terminal).rstrip()
    assert shown.count("landed as") == len(TODAY), shown
    return shown.replace(str(world.root), "…")


with World(repo_name="shop") as world:
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    console.print(Text.from_ansi(play(world)))

# Without its web fonts, the picture fetches nothing.
svg = re.sub(r"(?s)\s*@font-face \{.*?\}", "", console.export_svg(title="dispatch-ticket", unique_id="shop"))
(CHECKOUT / "docs/picture.svg").write_text(svg.replace("<svg ", '<svg xml:space="preserve" ', 1))
