"""What `run` shows: its live table, in a real terminal, and its summary."""

from rig.backlogs import backlog, script
from rig.model import Hold
from rig.world import COMMAND, until

LONG = "A-ticket-whose-name-is-wider-than-the-pane"


def test_the_table_fits_a_small_pane_with_what_needs_you_on_top_and_ctrl_c_clears_it(world):
    script(world, "T-0", Hold())
    world.git("branch", LONG.lower())
    file = backlog(world, *(f"T-{number}" for number in range(19)), LONG)
    pane = world.window(["sh"], world.repo)
    world.tmux("resize-window", "-t", pane, "-x", "32", "-y", "8")
    world.press(pane, f"{COMMAND} run {file} --max 1", "Enter")

    def picture():
        screen = world.screen(pane)
        return "working" in screen and "18 q" in screen and screen.splitlines()[-7:]

    headings, first, second, _, more, _, counts = until(picture, explain=lambda: world.screen(pane))
    assert headings.split()[:2] == ["ID", "STATE"]
    assert first.split()[:2] == ["builder-a-ticke…", "needs-you"]
    assert second.split() == ["builder-t-0", "working"]
    assert more.strip() == "17 more"
    assert counts == "1 needs-you, 1 running, 18 q…"

    world.press(pane, "C-c")
    world.see(pane, "interrupted")
    assert "STATE" not in world.tmux("capture-pane", "-p", "-S", "-", "-t", pane)
    assert world.tmux("display-message", "-p", "-t", pane, "#{cursor_flag}") == "1"


def test_the_summary_of_a_long_backlog_keeps_what_needs_you_in_sight(world):
    world.git("branch", "first")
    file = backlog(world, *({"ticket": f"T-{number}", "after": ["First"]} for number in range(30)), "First")
    first, *queued, more, counts = world.run("run", file, code=5).stdout.splitlines()
    assert first.startswith("builder-first: needs-you")
    assert len(queued) == 8
    assert more == "and 22 more queued; --json lists them all"
    assert counts == "1 needs-you, 30 queued."
