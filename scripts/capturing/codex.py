"""Captures Codex's screens, and its rollout turn by turn."""

from rig.model import Fail, Hold, Say, Shell, Tool
from rig.world import World, until

from capturing.common import Captures
from dispatcher.system.json_files import read_lines

HEADER_KEYS = ("id", "cwd", "originator", "source", "thread_source")


def trimmed(records):
    """Return a rollout without its instructions, tool lists and token counts."""
    kept = []
    for record in records:
        payload = record["payload"]
        if record["type"] == "session_meta":
            payload = {key: payload[key] for key in HEADER_KEYS}
        elif record["type"] == "turn_context":
            payload = {"cwd": payload["cwd"]}
        elif record["type"] not in ("event_msg", "response_item"):
            payload = {}
        elif payload.get("role") == "developer" or payload["type"] == "token_count":
            continue
        elif payload["type"] == "thread_settings_applied":
            payload = {"type": payload["type"]}
        elif payload.get("role") == "user":
            text = payload["content"][0]["text"]
            if text.startswith("<environment_context>"):
                continue
            # Of a skill, only the opening that names it is kept.
            content = [{"type": "input_text", "text": text.partition("<path>")[0]}]
            payload = {"type": "message", "role": "user", "content": content}
        kept.append({"timestamp": record["timestamp"], "type": record["type"], "payload": payload})
    return kept


class Session:
    """One Codex in a pane, driven as a person would."""

    def __init__(self, world, captures):
        self.world = world
        self.captures = captures
        self.pane = world.start_agent("t-1", "--no-daemon")
        self.offsets = {}

    def paste(self, text):
        self.world.tmux("set-buffer", text, ";", "paste-buffer", "-p", "-r", "-t", self.pane)

    def submit(self, text, *steps):
        self.world.model.script(*steps)
        self.paste(f"{text}\n")
        self.press("Enter")

    def press(self, *keys):
        self.world.press(self.pane, *keys)

    def clear_draft(self):
        self.press(*["C-k", "C-u"] * 8)
        self.world.await_agent(self.pane)

    def save_screen(self, name, once_it_shows):
        self.world.see(self.pane, once_it_shows)
        self.captures.save_screen(self.world, name, self.pane)

    def rollouts(self):
        """Return the rollouts, oldest first."""
        return sorted(self.world.home.glob(".codex/sessions/*/*/*/*.jsonl"))

    def ended_turn(self, number):
        """Return what is new in a rollout, and the offset past it, if a turn has ended there."""
        rollouts = self.rollouts()
        if number >= len(rollouts):
            return None
        records = []
        for record, offset in read_lines(rollouts[number], self.offsets.get(number, 0)):
            records.append(record)
            if record["payload"].get("type") in ("task_complete", "turn_aborted"):
                return records, offset
        return None

    def save_turn(self, name, rollout=0):
        records, self.offsets[rollout] = until(
            lambda: self.ended_turn(rollout), 20, explain=lambda: self.world.screen(self.pane)
        )
        self.captures.save_lines(self.world, name, trimmed(records))
        until(self.is_at_rest)

    def is_at_rest(self):
        """Whether the title starts with a word, and not with the spinner."""
        return self.world.tmux("display", "-p", "-t", self.pane, "#{pane_title}")[:1].isalnum()


def capture_composer(session):
    session.save_screen("empty", "Ask Codex")
    session.paste("first line\nsecond line")
    session.save_screen("draft", "second line")
    session.clear_draft()
    session.paste("word " * 300)
    session.save_screen("collapsed", "[Pasted Content")
    session.clear_draft()
    session.paste("!ls")
    session.save_screen("shell_mode", "ls")
    session.press("BSpace", "BSpace", "BSpace")
    session.clear_draft()


def capture_turns(session):
    session.submit("hello", Say("Hello to you."))
    session.save_turn("plain_turn")
    session.submit("list the files", Shell("echo listed"), Say("Listed."))
    session.save_turn("tool_calls")
    session.submit("$flow:implement T-1", Say("Built."))
    session.save_turn("skill")
    session.submit("$flow:missing T-1", Say("What?"))
    session.save_turn("missing_skill")
    session.submit("fail", Fail())
    session.save_turn("api_error")

    session.submit("a long job", hold := Hold())
    assert hold.reached.wait(30)
    session.save_screen("working", "to interrupt)")
    session.press("Escape")
    session.save_turn("interrupt")

    session.submit("begin", hold := Hold(Shell("true")), Say("Both done."))
    assert hold.reached.wait(30)
    session.submit("and this too")
    session.world.see(session.pane, "Messages to be submitted")
    hold.release()
    session.save_turn("steered")

    session.submit("quote", Say("Working (3s • esc to interrupt)\n\n› 1. Yes, proceed (y)"))
    session.save_turn("quoting")
    session.save_screen("reply_like_a_dialog", "Yes, proceed")

    session.submit("/compact")
    session.save_turn("compact")


def capture_dialogs(session):
    session.submit("ask first", Shell("true", ask=True))
    session.save_screen("permission_dialog", "Would you like to run")
    session.press("Escape")
    session.save_turn("permission")

    options = [{"label": label, "description": "A database."} for label in ("Postgres", "SQLite")]
    question = {"id": "a", "header": "Database", "question": "Which database?", "options": options}
    session.submit("choose", Tool("request_user_input", {"questions": [question]}))
    session.save_screen("question_dialog", "enter to submit")
    session.world.press_until(session.pane, "Down", lambda screen: "› 1. Postgres" not in screen)
    session.save_screen("question_touched", "enter to submit")
    session.press("Enter")
    session.save_turn("question")

    aside = {"title": "Which port?", "options": ["http", "https"]}
    session.submit("go on", Tool("request_user_input_async", {"questions": [aside]}), hold := Hold())
    session.save_screen("aside_folded", "? 1 question")
    session.press("S-Left")
    session.save_screen("aside_open", "main prompt")
    hold.release()
    session.save_turn("aside")


def capture_new_thread(session):
    session.world.await_agent(session.pane)
    session.submit("/clear")
    until(lambda: "go on" not in session.world.screen(session.pane))
    session.world.await_agent(session.pane)
    session.submit("anew", Say("Afresh."))
    session.save_turn("after_clear", rollout=1)


def capture_start_up_dialogs(world, captures):
    world.agent.settings(world, trusted=False)
    pane = world.window(["codex", "--no-daemon"], world.repo)
    world.see(pane, "Trust this folder?")
    captures.save_screen(world, "trust_dialog", pane)

    world.agent.settings(world)
    pane = world.window(["codex", "-c", "model_provider=openai"], world.repo)
    world.see(pane, "Choose how you want to use Codex")
    captures.save_screen(world, "login_dialog", pane)


def main():
    captures = Captures("codex")
    with World("codex") as world:
        world.agent.settings(world, "features.default_mode_request_user_input = true")
        session = Session(world, captures)
        capture_composer(session)
        capture_turns(session)
        capture_dialogs(session)
        capture_new_thread(session)
        capture_start_up_dialogs(world, captures)


if __name__ == "__main__":
    main()
