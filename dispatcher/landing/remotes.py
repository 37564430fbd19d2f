"""The remotes of a pull request: which they are, what they hold, and the one push that we ever make."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dispatcher.model.errors import BadInput, Refused
from dispatcher.model.listing import listed
from dispatcher.system.git import GitError, git, git_maybe, git_text
from dispatcher.workspace.branches import LOCAL


@dataclass
class Remote:
    """One end of a remote: where it is fetched from, or where it is pushed to."""

    checkout: Path
    name: str
    url: str  # It may hold a password, so it is never shown or stored.

    @cached_property
    def tips(self) -> dict[str, str]:
        """The commit of each branch, as the remote itself says. Tracking refs prove nothing."""
        tips = {}
        for line in filter(None, self._ask("ls-remote", "--heads", "--", self._source).split("\n")):
            commit, ref = line.split("\t")
            tips[ref.removeprefix(LOCAL)] = commit
        return tips

    @property
    def _source(self) -> str:
        """Its name brings its settings along, but always stands for the end that is fetched from."""
        return self.name if self.url == _fetch_url(self.checkout, self.name) else self.url

    def urls(self) -> list[str]:
        """Return its URL, and then the config's, which `insteadOf` may have turned into a mirror's."""
        return [self.url, _setting(self.checkout, f"remote.{self.name}.url") or self.url]

    def fetch_commits(self, branch: str) -> None:
        """Get the commits of one of its branches, if we lack them. No ref changes."""
        if git_maybe(self.checkout, "cat-file", "-e", self.tips[branch]) is None:
            only_objects = ("--refmap=", "--no-write-fetch-head", "--no-tags", "--no-prune")
            self._ask("fetch", *only_objects, "--no-recurse-submodules", "--", self._source, LOCAL + branch)

    def fetch_into(self, branch: str, tracking_ref: str) -> None:
        """Bring one remote-tracking branch up to date, and no other ref."""
        if branch not in self.tips:
            raise Refused(
                f"{self.name} has no branch {branch} for pull requests; push that, or leave out --pr"
            )
        only_that = ("--no-write-fetch-head", "--no-tags", "--no-prune", "--no-recurse-submodules")
        self._ask("fetch", *only_that, "--", self._source, f"+{LOCAL}{branch}:{tracking_ref}")

    def push(self, commit: str, branch: str) -> None:
        """Put one branch at a commit, unless it has moved since `tips` was read. Nothing else is pushed."""
        ref = LOCAL + branch
        lease = f"--force-with-lease={ref}:{self.tips.get(branch, '')}"
        options = (lease, "--no-follow-tags", "--recurse-submodules=no")
        config = {f"remote.{self.name}.mirror": "false"}
        try:
            git(self.checkout, "push", *options, "--", self.name, f"{commit}:{ref}", config=config)
        except GitError as error:
            problem = f"{branch} could not be pushed to {self.name}; mend that, and run `land --pr` again"
            raise Refused(problem, output=error.output) from None

    def _ask(self, *args: str) -> str:
        try:
            return git_text(self.checkout, *args)
        except GitError as error:
            problem = f"the remote {self.name} cannot be read; mend that, and run `land --pr` again"
            raise BadInput(problem, output=error.output) from None


def to_push_to(checkout: Path, branch: str, target: str) -> Remote:
    """Return the remote that the branch is pushed to, or else the one that its target is."""
    name = _first_remote(
        checkout,
        f"branch.{branch}.pushRemote",
        f"branch.{target}.pushRemote",
        "remote.pushDefault",
        f"branch.{branch}.remote",
        f"branch.{target}.remote",
    )
    name = name or _only_remote(checkout, branch)
    urls = git_text(checkout, "remote", "get-url", "--push", "--all", "--", name).split("\n")
    if len(urls) > 1:
        raise Refused(
            f"the remote {name} pushes to several places, so nothing was pushed; "
            "name one that has a single URL with `git config remote.pushDefault NAME`"
        )
    return Remote(checkout, name, urls[0])


def of_target(checkout: Path, target: str, pushed_to: Remote) -> Remote:
    """Return the remote that is asked to take the work. With a fork, it is not the one that is pushed to."""
    name = _first_remote(checkout, f"branch.{target}.remote") or pushed_to.name
    remote = Remote(checkout, name, _fetch_url(checkout, name))
    return pushed_to if remote == pushed_to else remote


def upstream_of(checkout: Path, target: str) -> Remote:
    """Return the remote that takes the pull requests for a target."""
    return of_target(checkout, target, to_push_to(checkout, target, target))


def _first_remote(checkout: Path, *keys: str) -> str | None:
    """Return the remote that the first of these settings names."""
    for key in keys:
        name = _setting(checkout, key)
        if not name or name == ".":  # A branch may track another local one.
            continue
        if name not in _names(checkout):
            raise Refused(f"git's setting {key} names no remote, so nothing was pushed; correct it")
        return name
    return None


def _only_remote(checkout: Path, branch: str) -> str:
    names = _names(checkout)
    if not names:
        raise Refused("the repository has no remote; add one with `git remote add`, or leave out --pr")
    if len(names) > 1:
        raise Refused(
            f"it is unclear which remote {branch} is for ({listed(names)}), so nothing was pushed; "
            "choose one with `git config remote.pushDefault NAME`"
        )
    return names[0]


def _names(checkout: Path) -> list[str]:
    return git_text(checkout, "remote").splitlines()


def _fetch_url(checkout: Path, name: str) -> str:
    return git_text(checkout, "remote", "get-url", "--", name)


def _setting(checkout: Path, key: str) -> str | None:
    return git_maybe(checkout, "config", "--get", key)
