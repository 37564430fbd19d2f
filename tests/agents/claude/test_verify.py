"""A turn that Claude Code parks is checked too."""

from rig.model import Shell, Tool

ID = "builder-t-1"
COMMIT = "git add -A && git commit -qm Work"


def test_a_parked_turn_delivers_its_output_and_names_its_strays(world):
    server = Tool("Bash", {"command": "tail -f /dev/null", "run_in_background": True})
    world.model.script(server, Shell(f"touch stray.txt && {COMMIT} && echo report > out.md"))
    world.run("send", world.ticket(output_path="out.md"))
    assert "stray.txt" in world.json("wait", ID, "--parked-after", 0, code=6)["detail"]
    assert (world.repo / "out.md").read_text() == "report\n"
    world.run("close", ID)
