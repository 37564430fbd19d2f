"""The hosts of `run --hosts`: which can take which agent now. One that cannot is asked again later."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from dispatcher.backlog.fitness import fitness_for
from dispatcher.hosts import exchange, outbound
from dispatcher.hosts.messages import Fitness, Post, Vet
from dispatcher.model.errors import DispatchError
from dispatcher.model.hosts import DEFAULT_SLOTS, LOCAL_HOST
from dispatcher.project import Project

_FIRST_PAUSE_S = 1.0
_LONGEST_PAUSE_S = 60.0
# A `Vet` is about no dispatch, so nothing is kept under this name.
_HOME = "run"

Answer = dict[Post, Fitness]


@dataclass
class _Entry:
    slots: int
    answer: Answer = field(default_factory=dict)  # Until it is asked, it is taken to be fit.
    asking: Future[Answer] | None = None
    ask_at: float | None = None
    pause_s: float = _FIRST_PAUSE_S
    is_in_doubt: bool = False  # A launch has failed there, and it has not been asked since.


class Roster:
    def __init__(self, project: Project, names: Sequence[str], note: Callable[[str], None]) -> None:
        self._project = project
        self._note = note
        self._posts: list[Post] = []
        self._entries = {name: _Entry(_slots_of(project, name)) for name in names}
        self._pool = ThreadPoolExecutor(len(names) or 1)

    @property
    def slots(self) -> dict[str, int]:
        return {name: entry.slots for name, entry in self._entries.items()}

    @property
    def has_doubts(self) -> bool:
        return any(entry.is_in_doubt for entry in self._entries.values())

    def fitness(self, name: str, post: Post) -> Fitness:
        return self._entries[name].answer.get(post, Fitness())

    def ask_all(self, posts: Iterable[Post]) -> None:
        """Ask every host about these agents, side by side, and wait for the answers."""
        self._posts = list(dict.fromkeys(posts))
        if not self._posts:
            return
        for name, entry in self._entries.items():
            entry.asking = self._pool.submit(self._ask, name)
        wait([entry.asking for entry in self._entries.values() if entry.asking])
        self.keep_up()

    def keep_up(self) -> None:
        """Take in the answers that have come, and ask the hosts that are due."""
        for name, entry in self._entries.items():
            if entry.asking and entry.asking.done():
                self._take(name, entry.asking.result())
                entry.asking = None
                entry.is_in_doubt = False
            if not entry.asking and entry.ask_at is not None and time.monotonic() >= entry.ask_at:
                entry.asking = self._pool.submit(self._ask, name)

    def note_launch(self, name: str, problem: str) -> None:
        """After a launch that has failed, the host gets nothing until it has answered anew."""
        entry = self._entries.get(name)
        if not entry or name == LOCAL_HOST:
            return
        if problem:
            self._take(name, dict.fromkeys(self._posts, Fitness(problem=problem)))
            entry.is_in_doubt = True
        else:
            entry.pause_s = _FIRST_PAUSE_S

    def _ask(self, name: str) -> Answer:
        host, repo = self._project.host_called(name), self._project.repo
        if not host:
            return {post: fitness_for(self._project, post) for post in self._posts}
        try:
            reply = exchange.ask(repo, host, _HOME, Vet(self._posts), settings=outbound.settings(repo))
            if reply.failure:
                raise exchange.error_of(host, reply.failure)
            if len(reply.fitness) != len(self._posts):
                raise exchange.bad_answer(host, "it does not tell of each role")
        except DispatchError as error:
            return dict.fromkeys(self._posts, Fitness(problem=error.message))
        return dict(zip(self._posts, reply.fitness, strict=True))

    def _take(self, name: str, answer: Answer) -> None:
        entry = self._entries[name]
        before, now = _problems(entry.answer), _problems(answer)
        for problem in now:
            if problem not in before:
                self._note(f"{name} is skipped for now: {problem}")
        if before and not now:
            self._note(f"{name} takes tickets again")
        for post, fitness in answer.items():
            if fitness.stops_at_permissions and fitness != entry.answer.get(post):
                warning = f"the role {post.role} will wait for you: {fitness.stops_at_permissions}"
                self._note(f"warning: on {name}, {warning}")
        entry.answer = answer
        entry.ask_at = None
        if now:
            entry.ask_at = time.monotonic() + entry.pause_s
            entry.pause_s = min(2 * entry.pause_s, _LONGEST_PAUSE_S)


def _problems(answer: Answer) -> list[str]:
    return list(dict.fromkeys(fitness.problem for fitness in answer.values() if fitness.problem))


def _slots_of(project: Project, name: str) -> int:
    """Raises for a name that is neither in the config nor `local`."""
    host = project.host_called(name) or project.config.hosts.get(LOCAL_HOST)
    return host.slots if host else DEFAULT_SLOTS
