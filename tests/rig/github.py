"""A GitHub for the real `gh` and git: its API on a Unix socket, and its repositories as bare folders."""

import json
import shutil
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from rig.world import CHECKOUT

HOST = "github.invalid"
TOKEN = "dummy"
# Stands in for ssh. Every name is an alias of HOST, and git's command runs on this machine.
SSH = """\
#!/bin/sh
if [ "$1" = -G ]; then echo hostname {host}; exit; fi
for command; do :; done
cd {folder} && exec sh -c "git ${{command#git-}}"
"""


class GitHub:
    def __init__(self, world):
        self.world = world
        self.folder = world.root / "github"
        self.pulls = []
        self.before_opening = lambda: None  # May return a reason to refuse.
        self._server = socketserver.UnixStreamServer(str(world.root / "github.sock"), Handler)
        self._server.github = self
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

        gh = shutil.which("gh", path=CHECKOUT / ".tools/gh/bin") or shutil.which("gh")
        assert gh, "gh is not installed; scripts/test installs it"
        (world.bin / "gh").symlink_to(gh)
        world.write(world.bin / "ssh", SSH.format(host=HOST, folder=self.folder)).chmod(0o755)
        world.write(
            world.home / ".config/gh/config.yml", f"http_unix_socket: {self._server.server_address}\n"
        )
        world.env |= {"GH_ENTERPRISE_TOKEN": TOKEN, "GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add_remote(self, remote, name):
        """Make an empty repository, `owner/name`, and add it to the world's as a remote."""
        self.world.git("init", "-q", "--bare", "-b", "main", str(self.path(name)))
        self.world.git("remote", "add", remote, f"git@work-account:{name}.git")

    def path(self, name):
        return self.folder / f"{name}.git"

    def refs(self, name="acme/shop"):
        listing = self.world.git(
            "for-each-ref", "--format=%(refname:short) %(objectname)", cwd=self.path(name)
        )
        return dict(line.split() for line in listing.splitlines())

    def answer(self, method, url, fields):
        """Return the status and the JSON."""
        owner, repository, *rest = url.path.removeprefix("/api/v3/repos/").split("/")
        name = f"{owner}/{repository}"
        if not self.path(name).is_dir():
            return 404, {"message": "Not Found"}
        match method, rest:
            case "GET", []:
                return 200, {"full_name": name, "default_branch": "main"}
            case "GET", ["pulls"]:
                (label,) = parse_qs(url.query)["head"]
                return 200, [pull for pull in reversed(self.pulls) if pull["head"]["label"] == label]
            case "POST", ["pulls"]:
                return self._open(name, fields)
            case "PATCH", ["pulls", number]:
                self.pulls[int(number) - 1] |= fields
                return 200, self.pulls[int(number) - 1]
        return 404, {"message": "Not Found"}

    def _open(self, name, fields):
        if reason := self.before_opening():
            return 422, {"message": "Validation Failed", "errors": [{"message": reason}]}
        branch = fields["head"].partition(":")[2]
        number = len(self.pulls) + 1
        pull = {"number": number, "html_url": f"https://{HOST}/{name}/pull/{number}", "state": "open"}
        pull |= {"title": fields["title"], "body": fields["body"], "merged_at": None}
        pull["base"] = {"ref": fields["base"], "sha": self.refs(name)[fields["base"]]}
        commit = self.refs(fields.get("head_repo", name))[branch]
        pull["head"] = {"label": fields["head"], "ref": branch, "sha": commit}
        self.pulls.append(pull)
        return 201, pull


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        fields = json.loads(self._body() or "{}")
        if self.headers["Authorization"] == f"token {TOKEN}":
            status, answer = self.server.github.answer(self.command, urlsplit(self.path), fields)
        else:
            status, answer = 401, {"message": "Bad credentials"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = respond

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def log_message(self, *_):
        pass
