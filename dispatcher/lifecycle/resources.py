"""What each dispatch has of its own."""

from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.workspace import preparation


def variables(repo: Repo, marker: Marker) -> dict[str, str]:
    return {"DISPATCH_ID": marker.id, "DISPATCH_MAIN": str(repo.main), "DISPATCH_WORKTREE": marker.worktree}


def run_setup(repo: Repo, marker: Marker, setup: str) -> None:
    preparation.run(marker.worktree_path, "the config's `setup` command", setup, variables(repo, marker))
