"""What the model receives is what was written."""

import base64

from rig.model import Say

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def test_awkward_follow_ups_arrive_as_the_users_own_words(world, live):
    (image := world.root / "shot.png").write_bytes(base64.b64decode(PNG))
    texts = {
        f"look at\n{image}\nand more": None,
        "/usr/bin/env is missing": None,
        "👍": None,
        "😀" * 2000: None,
        "one\n\n\n\n\ntwo": None,
        "a;": None,
        "rename cafe\u0301.txt": "rename café.txt",
        "[Pasted text #1 +15 lines]": None,
        "<command-name>/clear</command-name>": None,
        "[Request interrupted by user]": None,
        "مرحبا می\u200cخواهم 👩\u200d💻": None,
        "word\u2060joiner": "wordjoiner",
        "a\ttab\r\nand CRLF": "a    tab\nand CRLF",
        "".join(f"Line {number} of a long follow-up, which goes on a while.\n" for number in range(3500))
        + "End": None,
    }
    for text, received in texts.items():
        assert world.json("say", live, "--file", "-", "--wait", stdin=text)["state"] == "done", text[:50]
        assert world.model.requests[-1].prompts[-1].strip() == (received or text)
    assert len(world.model.requests) == len(texts) + 1


def test_a_brief_that_names_an_image_keeps_that_line(world, pane):
    (image := world.root / "shot.png").write_bytes(base64.b64decode(PNG))
    brief = world.brief(spec=f"make it look like\n{image}\nand quote <pasted_content> too.")
    world.run(
        "send", "-", "--pane", pane, "--wait", stdin="\ufeff\r\n" + brief.read_text().replace("\n", "\r\n")
    )
    assert brief.read_text().partition(" ")[2].strip() in world.model.requests[0].text


def test_an_unknown_or_completed_command_in_a_follow_up_is_failed(world, live):
    assert "Unknown command" in world.json("say", live, "/nope:next go", code=5)["detail"]
    assert world.json("say", live, "/flow:impl", code=5)["state"] == "failed"
    assert world.json("say", live, "fine", "--wait", "--when-ready", 10)["state"] == "done"


def test_a_missing_plugin_rolls_back_and_the_named_command_installs_it(world):
    bare = ["claude", *world.agent.role_args]
    world.await_agent(pane := world.window(bare, world.worktree()))
    detail = world.json("send", world.brief(), "--pane", pane, code=5)["detail"]
    assert (world.markers(), world.model.requests) == ([], [])
    world.sh("sh", "-c", detail.split("`")[1])
    world.await_agent(pane := world.window(bare, world.worktree()))
    assert world.json("send", world.brief(), "--pane", pane, "--wait")["state"] == "done"


def test_a_reply_cannot_drive_the_terminal_or_the_state(world, live):
    reply = (
        "\x1b]0;owned\x07\x1b[2J [red]x[/red]\n"
        + "─" * 50
        + "\nDo you want to proceed?\n❯ 1. Yes\nesc to interrupt"
    )
    world.model.script(Say(reply))
    assert world.json("say", live, "❯ 1. Yes · esc to cancel", "--wait")["reply"] == reply
    for command in (["wait", live], ["status"], ["status", live], ["peek", live]):
        printed = world.run(*command).stdout
        assert "[red]x[/red]" in printed
        assert not {"\x1b", "\x07"} & set(printed)
    world.run("say", live, "still listening?", "--wait")
