"""Whether this machine can give a role an agent. Each host of `run --hosts` answers that for itself."""

import shutil

from dispatcher.hosts.messages import Fitness, Post
from dispatcher.lifecycle.choice import choose
from dispatcher.model.errors import DispatchError
from dispatcher.project import Project
from dispatcher.system.git import git_maybe


def fitness_for(project: Project, post: Post) -> Fitness:
    role = project.roles.get(post.role)
    if not role:
        return Fitness(problem=f"it has no role {post.role}; put that in the project's `.dispatch/roles`")
    if not shutil.which("tmux"):
        return Fitness(problem="it has no tmux; install that")
    try:
        choice = choose(role, post.runtime, role.isolation == "none")
    except DispatchError as error:
        return Fitness(problem=error.summary)
    if post.owes_commits and (why := choice.cannot_commit):
        return Fitness(problem=f"the role {role.name} cannot commit: {why}")
    if post.owes_commits and not git_maybe(project.repo.main, "var", "GIT_COMMITTER_IDENT"):
        return Fitness(problem="git does not know who commits; set `user.name` and `user.email` there")
    return Fitness(choice.runtime.name, stops_at_permissions=choice.stops_at_permissions or "")
