"""A model that records what it is sent, and can be told to reply, call tools, stall or fail."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# What each reply costs. Every agent's rig splits these up as its provider does.
USAGE_OF_A_REPLY = {"input_tokens": 11, "output_tokens": 5, "cached_tokens": 200}


@dataclass
class Say:
    text: str


@dataclass
class CutOff(Say):
    """A reply that ends at the limit on its length."""


@dataclass
class Refuse(Say):
    """A reply that the provider's safety filter ends."""


@dataclass
class Tool:
    """A tool by the agent's own name for it."""

    name: str
    args: dict


@dataclass
class Shell:
    """The agent's shell tool. `ask` makes sure that it needs approval."""

    command: str
    ask: bool = False


@dataclass
class Write:
    """The agent's file-writing tool."""

    path: str
    content: str = "written\n"


@dataclass
class Fail:
    status: int = 400
    message: str = "the stub refused"
    headers: dict = field(default_factory=dict)


@dataclass
class Hold:
    """Keeps the request open until `release()`, then answers with `then`."""

    then: object = field(default_factory=lambda: Say("ok"))
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


@dataclass
class Request:
    """One call of the agent's main loop. `prompts` has each user text so far, oldest first."""

    prompts: list[str]
    tool_results: list[str]
    body: dict
    at: float = field(default_factory=time.monotonic)
    answered_at: float | None = None

    @property
    def text(self):
        return "\n".join(self.prompts)


class StubModel:
    """`agents` speak the wire formats: see `rig.agents.base.AgentRig`."""

    def __init__(self, agents):
        self.requests = []
        self.unscripted = lambda request: Say("ok")  # Gives the step for a request that no script answers.
        self._agents = agents
        self._scripts = []
        self._holds = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *steps, when=""):
        """Answer the next requests whose prompts hold `when` with these steps; after them, "ok".

        A list as a step is several tool calls in one reply.
        """
        with self._lock:
            self._scripts.append((when, list(steps)))
            self._holds += [step for step in steps if isinstance(step, Hold)]

    def forget_scripts(self):
        with self._lock:
            self._scripts.clear()

    def copies(self, text):
        """How often `text` stands in the user's words: the most in any one request."""
        return max((request.text.count(text) for request in self.requests), default=0)

    @property
    def tool_results(self):
        return self.requests[-1].tool_results

    def close(self):
        for hold in self._holds:
            hold.release()
        self._server.shutdown()
        self._server.server_close()

    def _next_step(self, request):
        with self._lock:
            self.requests.append(request)
            steps = next((steps for when, steps in self._scripts if steps and when in request.text), None)
            step = steps.pop(0) if steps else self.unscripted(request)
        if isinstance(step, Hold):
            step.reached.set()
            step.released.wait()
            return step.then
        return step

    def answer(self, path, body):
        agent = next((agent for agent in self._agents if agent.serves(path)), None)
        if agent is None:
            return 404, {"Content-Type": "application/json"}, "{}"
        request = agent.parse(body)
        step = self._next_step(request) if request else Say("aside")
        if request:
            request.answered_at = time.monotonic()
        if isinstance(step, Fail):
            return (
                step.status,
                {"Content-Type": "application/json", **step.headers},
                json.dumps(agent.error(step)),
            )
        kind, text = agent.respond(step if isinstance(step, list) else [step], body)
        return 200, {"Content-Type": kind}, text


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """An interrupted agent hangs up mid-reply; anything else is a fault of the rig."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, headers, text = self.server.model.answer(self.path, body)
        payload = text.encode()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
