"""What a host does for `run --hosts`: say which agents it can run, and take a step on one."""

import tempfile
from pathlib import Path

from dispatcher.backlog.fitness import fitness_for
from dispatcher.backlog.remedies import Remedies
from dispatcher.backlog.steps import Action, Step
from dispatcher.guests import finding
from dispatcher.hosts.messages import Files, Known, Reply, Tend, Vet
from dispatcher.lifecycle.context import Context
from dispatcher.model.errors import BadInput
from dispatcher.project import Project
from dispatcher.store.folders import guest_dir


def vet(context: Context, call: Vet, settings: Files) -> Reply:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for path, file in settings.items():
            target = (folder / path).resolve()
            if not target.is_relative_to(folder):
                raise BadInput(f"{path!r} is no path inside a checkout")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(file.content)
        project = Project.of(context.repo._replace(stand_in=folder))
        return Reply(fitness=[fitness_for(project, post) for post in call.posts])


def tend(context: Context, known: Known, call: Tend) -> Reply:
    """A repeat finds that the turn has moved on, and does nothing."""
    repo = context.repo
    marker = finding.live_or_raise(repo, known)
    project = Project.of(repo._replace(stand_in=guest_dir(repo, known.token)))
    step = Step(Action(call.action), marker.id, marker.token, call.turn, call.state)
    return Reply(warnings=list(Remedies(context, project, words=call.words).take(step)))
