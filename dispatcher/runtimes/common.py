"""What several runtimes need."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from dispatcher.runtimes.values import View
from dispatcher.system import bundle
from dispatcher.system.json_files import JsonObject
from dispatcher.system.polling import poll
from dispatcher.system.screen import Screen


def default_skills() -> dict[str, Path]:
    """Return the file of each skill that comes with us, by a name such as "flow:implement"."""
    files = sorted(bundle.SKILLS.glob("skills/*/SKILL.md"))
    return {f"{bundle.PLUGIN}:{path.parent.name}": path for path in files}


def time_of(record: JsonObject) -> float:
    """Return a record's ISO `timestamp` in epoch seconds, or 0 if it has none."""
    if "timestamp" not in record:
        return 0
    return datetime.fromisoformat(record["timestamp"]).timestamp()


def whole_frame(view: Callable[[Screen], View], look: Callable[[], Screen], patience: float) -> Screen:
    """Look until the screen shows a composer or a dialog. One that is caught half drawn shows neither."""

    def drawn() -> Screen | None:
        screen = look()
        return None if view(screen) == View() else screen

    return poll(drawn, patience) or look()


def up_to_checkout(folder: Path) -> list[Path]:
    """Return a folder and those above it, as far as the top of its checkout."""
    folders = []
    for each in (folder, *folder.parents):
        folders.append(each)
        if (each / ".git").exists():
            break
    return folders


def this_checkout() -> Path:
    """Return the top of the checkout that we run in. A new worktree will have the same settings files."""
    return up_to_checkout(Path.cwd())[-1]
