"""The config's `setup` and `teardown` commands, which make and remove what a dispatch has of its own."""

from dispatcher.lifecycle import environment
from dispatcher.model.errors import BadInput
from dispatcher.project import load_project_config
from dispatcher.store import markers
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.workspace import preparation

# Less than another command waits for the dispatch's lock.
TEARDOWN_S = 90


def run_setup(repo: Repo, marker: Marker, setup: str) -> None:
    if not marker.setup_began:
        marker.setup_began = True
        markers.save(repo, marker)
    variables = environment.for_dispatch(repo, marker)
    preparation.run(marker.worktree_path, "the config's `setup` command", setup, variables)


def has_teardown(repo: Repo) -> bool:
    try:
        return bool(load_project_config(repo).teardown)
    except BadInput:
        return True  # It may have, and `run_teardown` says why none ran.


def run_teardown(repo: Repo, marker: Marker) -> str | None:
    """Run the config's `teardown`, if it has one. Returns a warning if that fails, and never raises."""
    try:
        teardown = load_project_config(marker.view_of(repo)).teardown
        if not teardown:
            return None
        variables = environment.for_dispatch(repo, marker)
        failure = preparation.attempt(marker.worktree_path, teardown, variables, TEARDOWN_S)
    except (BadInput, OSError) as error:
        failure = preparation.Failure("could not be run", str(error))
    if not failure:
        return None
    port = f" (DISPATCH_PORT was {marker.port})" if marker.port else ""
    warning = f"the config's `teardown` command {failure.how}; clean up after {marker.id} by hand{port}"
    return f"{warning}: {failure.output}" if failure.output else warning
