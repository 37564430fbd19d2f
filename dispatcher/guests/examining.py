"""`guest examine`: telling home's `doctor` what this machine has. It opens no state, and writes nothing."""

import os
import sys
from pathlib import Path

from dispatcher.hosts.examining import ANSWER_PREFIX, Answer, Question
from dispatcher.hosts.messages import VERSION
from dispatcher.lifecycle import health
from dispatcher.model.errors import BadInput
from dispatcher.runtimes import registry
from dispatcher.store import codec
from dispatcher.system.git import Repo, git_maybe


def serve() -> None:
    try:
        question = codec.decode(sys.stdin.buffer.readline(), Question)
    except ValueError:
        raise BadInput("`guest examine` is run by another machine's `doctor`, and got no question") from None
    agents = [runtime for runtime in registry.RUNTIMES if runtime.name in question.runtimes]
    answer = Answer(VERSION, health.this_machine(agents))
    if answer.machine.versions.get("git"):
        folder = Path.home() / os.path.expanduser(question.path)
        answer.has_clone = _is_clone(folder)
        identity = git_maybe(folder if answer.has_clone else Path.home(), "var", "GIT_COMMITTER_IDENT")
        answer.identity = identity.rpartition(">")[0] + ">" if identity else None
    print(f"\n{ANSWER_PREFIX}{codec.encode(answer)}")


def _is_clone(folder: Path) -> bool:
    try:
        return folder.is_dir() and Repo.discover(folder).here == folder.resolve()
    except BadInput:
        return False
