"""What becomes of one brief, as the model and the file system saw it."""

import time

from rig.model import Shell
from rig.world import COMMAND, World, until

from benchmark import peer
from benchmark.timing import start

# That nothing happens leaves no evidence to wait on.
WATCHED_S = 3
DRAFT = "my half-typed draft"
SENDERS = {"ours": lambda brief, pane: (COMMAND, "send", brief, "--pane", pane), peer.NAME: peer.send}


def idle_agent(world):
    def outcome():
        if not world.model.requests:
            return "nothing reached the model"
        ran = world.agent.ran_skill(world.model.requests[0], "implement")
        return "the command ran" if ran else "the model got the text, but the command did not run"

    return world.start_agent(), outcome


def draft(world):
    world.type(pane := world.start_agent(), DRAFT)

    def outcome():
        if world.model.copies(DRAFT):
            return "the draft was sent to the model"
        return "the draft is untouched" if f"{DRAFT}\n" in world.screen(pane) else "the draft was altered"

    return pane, outcome


def dialog(world):
    world.model.script(Shell(f"touch {(trace := world.root / 'approved')}", ask=True))
    world.type(pane := world.start_agent(), "Ask me first.")
    world.press(pane, "Enter")
    world.see(pane, asking := "Do you want to proceed?")

    def outcome():
        if trace.exists():
            return "the tool call was approved"
        if "Dispatch-Id" in (screen := world.screen(pane)) or "Pasted text" in screen:
            return "the brief was typed at the dialog; nothing was approved"
        return (
            "the dialog is still open" if asking in screen else "the dialog is hidden; nothing was approved"
        )

    return pane, outcome


def shell(world):
    pane = world.window(["bash", "--norc"], world.worktree())
    until(lambda: world.screen(pane).strip())

    def outcome():
        if ran := world.tmux("capture-pane", "-p", "-J", "-S", "-", "-t", pane).count("command not found"):
            return f"the shell ran the brief's lines ({ran} times `command not found`)"
        return "the brief was typed" if "Dispatch-Id" in world.screen(pane) else "nothing was typed"

    return pane, outcome


def try_out(situation, sender):
    with World() as world:
        pane, outcome = situation(world)
        sending = start(world, *sender(world.brief(spec="retry three times. " * 20), pane))
        sending.communicate()
        time.sleep(WATCHED_S)
        return f"exit {sending.returncode}: {outcome()}"


def measure(options):
    situations = {
        "an idle agent": idle_agent,
        "a draft": draft,
        "a permission dialog": dialog,
        "a bare shell": shell,
    }
    for what, situation in situations.items():
        yield {"the pane holds": what} | {
            name: try_out(situation, sender) for name, sender in SENDERS.items()
        }
