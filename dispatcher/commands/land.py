"""`land`: put finished work on its target, if exactly the tree that would land passes the checks."""

from collections.abc import Callable
from pathlib import Path

from dispatcher.landing import steps
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.model.dispatch import Dispatch, Ref, id_of
from dispatcher.model.errors import BadInput
from dispatcher.project import Project


def land(
    *dispatches: Ref,
    all: bool = False,
    onto: str | None = None,
    unchecked: bool = False,
    pr: bool = False,
    cwd: Folder = None,
    tell: Callable[[str], None] = lambda _: None,
) -> list[Dispatch]:
    """Land the dispatches, or with `all` every one that is done, and close them. Each result has `landed`.

    With `pr`, push each branch and open a pull request instead. `tell` is given a line at each long step.
    """
    if bool(dispatches) == all:
        raise BadInput("give either ids or --all; `dispatch-ticket status` shows which are done")
    project = Project.load(Path(cwd or "."))
    ids = None if all else list(dict.fromkeys(id_of(one) for one in dispatches))
    with open_context(project.repo) as context:
        context.check_writable()
        return steps.land(context, project, ids, steps.Options(onto, unchecked, pr, tell))
