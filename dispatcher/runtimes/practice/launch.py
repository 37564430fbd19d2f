"""Starting the practice agent."""

from dispatcher.runtimes.practice import PROGRAM
from dispatcher.runtimes.protocol import Launcher
from dispatcher.runtimes.values import Command, Launch


class PracticeLauncher(Launcher):
    def command(self, launch: Launch) -> Command:
        return Command([*PROGRAM, str(launch.pane_dir / "record.jsonl")])


LAUNCHER = PracticeLauncher()
