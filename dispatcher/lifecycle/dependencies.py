"""Whether a new worktree will lack the dependencies that the main checkout has."""

from pathlib import Path

from dispatcher.project import Project


def warnings(project: Project, worktree: Path) -> list[str]:
    return []
