"""What a role that delivers commits must leave behind."""

from dispatcher.model.checks import Delivers
from dispatcher.model.listing import listed
from dispatcher.store.markers import Marker
from dispatcher.workspace.branches import LOCAL
from dispatcher.workspace.ownership import Work


def shortfall(marker: Marker, work: Work) -> str | None:
    """Return why the work is not committed as it should be, if it is not."""
    if marker.delivers is not Delivers.COMMITS:
        return None
    faults = []
    if no_commit := _no_commit(marker, work):
        faults.append(no_commit)
    uncommitted = [path for path in work.uncommitted if path in work.changes and path != marker.output_path]
    if uncommitted:
        faults.append(f"it left changes uncommitted: {listed(uncommitted)}")
    if not faults:
        return None
    next_step = f"its reply may be a question, so read it and go on with `dispatch-ticket say {marker.id}`"
    return f"{', and '.join(faults)}; {next_step}"


def _no_commit(marker: Marker, work: Work) -> str | None:
    if not marker.target or marker.target == f"{LOCAL}{marker.branch}":
        return None if work.commits else "it has made no commit"
    if work.is_ahead:
        return None
    target = marker.target.split("/", 2)[-1]
    return f"{marker.branch or 'its HEAD'} has no commit that {target} lacks"
