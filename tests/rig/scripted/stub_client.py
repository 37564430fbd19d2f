"""One request to the stub model. It uses a bare socket, so that Escape can end the wait."""

import json
import os
import socket


class ModelFailed(Exception):
    def __init__(self, message, status=None):
        super().__init__(message)
        self.status = status

    @property
    def fields(self):
        """What Claude Code records of such a failure, beside its text."""
        if self.status is None:
            return {"error": "unknown"}
        kinds = {401: "authentication_failed", 429: "rate_limit"}
        kind = "server_error" if self.status >= 500 else kinds.get(self.status, "unknown")
        return {"error": kind, "apiErrorStatus": self.status}


def ask_model(terminal, body):
    """Return the blocks of the model's reply."""
    host, port = os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://").split(":")
    payload = json.dumps(body)
    with socket.socket() as connection:
        connection.connect((host.encode(), int(port)))
        request = f"POST /v1/messages HTTP/1.0\r\nContent-Length: {len(payload)}\r\n\r\n{payload}"
        connection.sendall(request.encode())
        head, _, reply = terminal.read_all(connection.fileno()).partition("\r\n\r\n")
    status = head.split()[1]
    if status != "200":
        raise ModelFailed(f"API Error: {status} {reply}", int(status))
    lines = [line for line in reply.split("\n") if line.startswith("data: ")]
    return _blocks(json.loads(line.removeprefix("data: ")) for line in lines)


def _blocks(events):
    blocks = []
    for event in events:
        match event:
            case {"content_block": block}:
                blocks.append(block)
            case {"delta": {"text": text}}:
                blocks[-1]["text"] = text
            case {"delta": {"partial_json": arguments}}:
                blocks[-1]["input"] = json.loads(arguments)
            case {"delta": {"stop_reason": "max_tokens" | "refusal" as reason}}:
                raise ModelFailed(f"API Error: the reply ended with {reason}")
    return blocks
