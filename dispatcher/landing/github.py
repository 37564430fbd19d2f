"""GitHub's pull requests, and the one place that runs `gh`.

It uses `gh api`, which never pushes, forks or prompts, and is the same in old and new versions.
"""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlencode

from dispatcher.landing.remotes import Remote
from dispatcher.model.errors import BadInput
from dispatcher.store import codec

T = TypeVar("T")

# As in `https://host/owner/name.git` and `git@host:owner/name`.
_URL = re.compile(
    r"(?:(?P<scheme>[\w+]+)://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?(scheme)(?::\d+)?/|:/?)"
    r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
# With these, `gh` would colour its JSON, or log its traffic.
_DISPLAY_SETTINGS = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")


@dataclass
class Repository:
    host: str
    full_name: str  # `owner/name`
    default_branch: str


@dataclass
class _RepositoryAnswer:
    full_name: str
    default_branch: str


@dataclass
class Side:
    """One of a pull request's two branches."""

    ref: str
    sha: str


@dataclass
class PullRequest:
    """The fields have GitHub's names."""

    number: int
    html_url: str
    state: str
    head: Side
    base: Side
    body: str | None = None
    merged_at: str | None = None
    merge_commit_sha: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"


@dataclass
class PullRequests:
    """Those of one branch, which is in `head`, to the repository `base`."""

    base: Repository
    head: Repository
    branch: str

    def find(self) -> list[PullRequest]:
        """Return them, open or not, the newest first."""
        query = urlencode({"head": self._label, "state": "all", "per_page": 100})
        return _api(self.base.host, "GET", f"{self._path}?{query}", list[PullRequest])

    def open(self, target: str, title: str, body: str) -> PullRequest:
        fields = {"base": target, "head": self._label, "title": title, "body": body}
        if self.head != self.base:
            fields["head_repo"] = self.head.full_name
        return _api(self.base.host, "POST", self._path, PullRequest, fields)

    def update(self, pull_request: PullRequest, body: str) -> PullRequest:
        path = f"{self._path}/{pull_request.number}"
        return _api(self.base.host, "PATCH", path, PullRequest, {"body": body})

    @property
    def _path(self) -> str:
        return f"repos/{self.base.full_name}/pulls"

    @property
    def _label(self) -> str:
        owner = self.head.full_name.partition("/")[0]
        return f"{owner}:{self.branch}"


def check_installed() -> None:
    if not shutil.which("gh"):
        raise BadInput("--pr needs `gh`, the GitHub CLI, so nothing was pushed; install it, and log in")


def repository_of(remote: Remote) -> Repository:
    """Return a remote's repository, by its present name. Raises unless `gh` is logged in and can see it."""
    url = next(filter(None, map(_URL.fullmatch, remote.urls())), None)
    if not url:
        raise BadInput(
            f"the remote {remote.name} is no GitHub repository, so nothing was pushed; "
            "name one that is with `git config remote.pushDefault NAME`, or leave out --pr"
        )
    host = url["host"] if url["scheme"] in ("http", "https") else _host_behind_ssh(url["host"])
    if not _is_logged_in(host):
        raise BadInput(
            f"`gh` is not logged in to {host}, so nothing was pushed; run `gh auth login --hostname {host}`"
        )
    answer = _api(host, "GET", f"repos/{url['name']}", _RepositoryAnswer)
    return Repository(host, answer.full_name, answer.default_branch)


def _host_behind_ssh(name: str) -> str:
    """Return the host that a name stands for in the user's ssh config. This makes no connection."""
    if shutil.which("ssh"):
        settings = subprocess.run(["ssh", "-G", name], stdin=subprocess.DEVNULL, capture_output=True).stdout
        if found := re.search(r"^hostname (\S+)", os.fsdecode(settings), re.MULTILINE):
            name = found[1]
    # GitHub's host for ssh on the port of HTTPS.
    return "github.com" if name == "ssh.github.com" else name


def _is_logged_in(host: str) -> bool:
    # Not `auth status`, which fails if any other account's token has expired.
    argv = ["gh", "auth", "token", "--hostname", host]
    nowhere = subprocess.DEVNULL
    return subprocess.run(argv, stdin=nowhere, stdout=nowhere, stderr=nowhere).returncode == 0


def _api(host: str, method: str, path: str, answer: type[T], fields: dict[str, str] | None = None) -> T:
    argv = ["gh", "api", "--hostname", host, "--method", method, path]
    if fields:
        argv += ["--input", "-"]
    env = {name: value for name, value in os.environ.items() if name not in _DISPLAY_SETTINGS}
    ran = subprocess.run(argv, input=json.dumps(fields).encode(), capture_output=True, env=env)
    problem = f"`gh` could not {method} {path} on {host}; see `gh auth status`, and run `land --pr` again"
    if ran.returncode:
        # GitHub's reasons are on stdout.
        said = (ran.stderr + ran.stdout).decode(errors="replace")
        raise BadInput(problem, output=" ".join(said.split()))
    try:
        return codec.decode(ran.stdout, answer)
    except ValueError as error:
        raise BadInput(problem, output=str(error)) from None
