"""Running commands, and recovering from what they answer with nothing but what a user may do."""

import contextlib
import json
import os
import signal
import threading
import time
from collections import Counter
from typing import NamedTuple

from dispatcher.system.json_files import size_of
from dispatcher.system.polling import poll

PATIENCE_S = 60
_TYPING_S = 0.08


class Kill(NamedTuple):
    signal: signal.Signals
    whole_group: bool
    # A command writes its audit record just before it types or removes, which is where a kill hurts most.
    after_record: bool
    share: float  # When: of the typing's length, or else of the command's usual one.

    @classmethod
    def drawn(cls, chance):
        number = chance.choice((signal.SIGKILL, signal.SIGINT))
        return cls(
            number, number == signal.SIGINT or chance.random() < 0.5, chance.random() < 0.5, chance.random()
        )


class Tally:
    """What has happened across all lanes."""

    def __init__(self):
        self._counts, self._lock = Counter(), threading.Lock()
        self.took = {}  # How long each verb last ran: kills are spread over that.

    def count(self, what):
        with self._lock:
            self._counts[what] += 1

    def usual(self, verb):
        return min(self.took.get(verb, 0.5), 3)

    def __str__(self):
        return "\n".join(f"{count:6} {what}" for what, count in sorted(self._counts.items()))


class Answer(NamedTuple):
    code: int | None  # None if it was killed.
    value: dict

    def says(self, words):
        return words in json.dumps(self.value)


class User:
    """Of one dispatch. `hear` is given every state that a command reports."""

    def __init__(self, world, tally, dispatch_id, hear):
        self.world, self.tally, self.id, self.hear = world, tally, dispatch_id, hear
        self.journal, self.faults = [], []
        self._started = time.monotonic()
        self._log = world.state / "audit.jsonl"
        self._log_start = size_of(self._log)

    def note(self, text):
        self.journal.append(f"{time.monotonic() - self._started:6.2f} {text}")

    def run(self, verb, *args, kill=None, env=None):
        logged = self._records()
        started, process = time.monotonic(), self.world.spawn(verb, "--json", *args, env=env)
        signalled = kill and self._signal(process, verb, kill, logged)
        out, err = process.communicate(timeout=PATIENCE_S)
        self.note(f"{verb} {' '.join(map(str, args))} -> {process.returncode} {_gist(out)} {err[-1500:]}")
        if signalled:
            return Answer(None, {})
        assert "Traceback" not in err, f"`{verb}` ended in a traceback"
        answer = Answer(process.returncode, json.loads(out))
        if answer.code == 0 and not {"--receipt-timeout", "--no-submit"} & {*args}:
            self.tally.took[verb] = time.monotonic() - started
        if "state" in answer.value:
            self.hear(answer.value)
        return answer

    def _signal(self, process, verb, kill, logged):
        if kill.after_record:
            poll(lambda: process.poll() is not None or self._records() > logged, PATIENCE_S, 0.002)
        time.sleep(delay := kill.share * (_TYPING_S if kill.after_record else self.tally.usual(verb)))
        if process.poll() is not None:
            return False
        with contextlib.suppress(ProcessLookupError):
            (os.killpg if kill.whole_group else os.kill)(process.pid, kill.signal)
        since = "its record" if kill.after_record else "its start"
        self.note(
            f"{kill.signal.name} to `{verb}`{' and its group' * kill.whole_group}, {delay:.3f} s from {since}"
        )
        self.tally.count(f"{kill.signal.name} of `{verb}`")
        return True

    def _records(self):
        """How often the audit log has named this dispatch since we began."""
        with contextlib.suppress(FileNotFoundError), self._log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().count(f'"{self.id}"'.encode())
        return 0

    def deliver(self, command, answer, resubmit):
        """Go on from `answer` until the text has arrived. `resubmit()` may itself meet faults."""
        again, deadline = lambda: self.run(*command), time.monotonic() + PATIENCE_S
        last = again
        while answer.code != 0:
            assert time.monotonic() < deadline, f"`{command[0]}` is not recovered after {PATIENCE_S} s"
            if answer.code in (1, 4) and answer.says("dispatch-ticket resubmit"):
                last = resubmit
            elif answer.code == 2 and answer.says("died before it typed"):
                last = again
            elif answer.code == 1 and command[0] == "send" and answer.says(f"dispatch {self.id}"):
                # The claim is our own earlier call's, so its turn should be running.
                settled = self.run("wait", self.id, "--timeout", 3)
                assert "state" in settled.value, "stale claim: the repeated `send` was refused for a dead one"
                if settled.code != 4:
                    return
                self.faults.append("stalled, but `send` does not name `resubmit`")
                last = resubmit
            else:
                assert answer.code in (None, 3), f"exit {answer.code} leads nowhere"
            answer = last()


def _gist(output):
    with contextlib.suppress(ValueError, AttributeError):
        kept = ("state", "turn", "gated", "reply", "detail", "error", "findings")
        return {
            key: value
            for key, value in json.loads(output).items()
            if key in kept and value not in ("", None, [])
        }
    return output
