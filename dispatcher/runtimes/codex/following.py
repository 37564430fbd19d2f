"""Finding the thread of a pane's next turn. A rollout names neither a process nor a pane."""

import os
from dataclasses import dataclass

from dispatcher.runtimes.codex.cursor import CodexCursor
from dispatcher.runtimes.codex.folders import working_folder
from dispatcher.runtimes.codex.input import INPUT
from dispatcher.runtimes.codex.rollout import Header, Opening, header_of, openings
from dispatcher.runtimes.codex.threads import Runner, codex_pids, is_server, rollout_of, runner_of
from dispatcher.runtimes.values import Agent, Encoded
from dispatcher.system.json_files import size_of
from dispatcher.system.processes import Process, lineage


def follow(agent: Agent, cursor: CodexCursor, awaited: Encoded | None) -> None:
    """Move the cursor to the agent's next turn, if that is in a thread which it is not reading."""
    if cursor.rollout and cursor.session:
        cursor.passed[cursor.session] = cursor.offset
    runner = runner_of(agent, cursor)
    search = _Search(agent, cursor, awaited, runner)
    threads = runner.threads | set(cursor.passed)
    # The thread that is known to be the pane's comes first.
    for thread in sorted(threads, key=lambda thread: thread != cursor.session):
        rollout = rollout_of(cursor.home, thread)
        if not rollout or rollout == cursor.rollout:
            continue
        if opening := search.our_next_turn(thread, rollout):
            cursor.session = thread
            cursor.rollout = rollout
            cursor.offset = opening.start
            cursor.runner_pid = runner.pid
            return


@dataclass
class _Search:
    agent: Agent
    cursor: CodexCursor
    awaited: Encoded | None
    runner: Runner

    @property
    def is_shared(self) -> bool:
        """Whether the runner may have other panes' threads too."""
        return self.runner.is_shared

    def our_next_turn(self, thread: str, rollout: str) -> Opening | None:
        """Return this pane's first unread turn in a thread. Other panes' turns are noted as passed."""
        offset = self.cursor.passed.get(thread, 0)
        if size_of(rollout) <= offset:
            return None
        header = header_of(rollout)
        if header.is_subagent:
            return None
        # Unless our text is on its way, other folders' threads are not worth reading.
        if self.is_shared and not self.awaited and not self._is_our_folder(header.folder):
            return None
        for opening in openings(rollout, offset, self.cursor.marked_at):
            if self._is_ours(thread, header, opening):
                return opening
            self.cursor.passed[thread] = opening.end
        return None

    def _is_ours(self, thread: str, header: Header, opening: Opening) -> bool:
        """Whether a turn came from this pane."""
        if not self.is_shared or thread == self.cursor.session:
            return True
        is_here = header.is_from_terminal and self._is_our_folder(opening.folder or header.folder)
        if not self.cursor.session and self._is_our_text(opening.prompt):
            # Only we send a brief. A few plain words may have been typed in any pane.
            is_brief = "Dispatch-Id" in opening.prompt
            if is_here or is_brief:
                return True
        if not is_here or not Process.of(self.agent.pid):
            return False
        # A person moved the pane to another thread, unless a second Codex works in the same folder.
        return not self._has_neighbour()

    def _is_our_text(self, prompt: str) -> bool:
        if not prompt or not self.awaited:
            return False
        return INPUT.arrived_whole(self.awaited, prompt)

    def _is_our_folder(self, folder: str | os.PathLike[str] | None) -> bool:
        if not folder:
            return False
        return os.path.realpath(folder) == self.cursor.folder

    def _has_neighbour(self) -> bool:
        """Whether another pane's Codex works in our folder."""
        for pid in codex_pids():
            if self.agent.pid in lineage(pid) or is_server(pid):
                continue
            if self._is_our_folder(working_folder(pid)):
                return True
        return False
