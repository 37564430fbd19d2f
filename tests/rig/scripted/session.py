"""The files of a conversation: a status file for the process, and a transcript."""

import json
import os
import re
import time


def new_id():
    digits = os.urandom(16).hex()
    return "-".join([digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])


def timestamp():
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{milliseconds:03}Z"


class Session:
    """`messages` is the conversation as the model gets it."""

    def __init__(self, home, cwd):
        self.cwd = cwd
        self.status_path = f"{home}/sessions/{os.getpid()}.json"
        self.folder = f"{home}/projects/{re.sub('[^A-Za-z0-9]', '-', cwd)}"
        os.makedirs(os.path.dirname(self.status_path), exist_ok=True)
        os.makedirs(self.folder, exist_ok=True)
        self.start_anew()

    @property
    def transcript_path(self):
        return f"{self.folder}/{self.id}.jsonl"

    def start_anew(self):
        self.id = new_id()
        self.messages = []

    def resume(self, session_id):
        self.id = session_id
        with open(self.transcript_path) as transcript:
            for line in transcript:
                self._remember(json.loads(line))

    def set_status(self, status, **more):
        fields = {"pid": os.getpid(), "sessionId": self.id, "cwd": self.cwd, "status": status}
        fields["statusUpdatedAt"] = time.time_ns() // 1_000_000
        with open(self.status_path, "w") as file:
            json.dump(fields | more, file)

    def add_message(self, role, content, **more):
        self.add_record(role, message={"role": role, "content": content}, **more)

    def add_reply(self, blocks):
        usage = {"input_tokens": 11, "output_tokens": 5, "cache_read_input_tokens": 200}
        message = {"id": new_id(), "role": "assistant", "content": blocks, "usage": usage}
        self.add_record("assistant", message=message)

    def add_record(self, kind, **fields):
        record = {"type": kind, "uuid": new_id(), "sessionId": self.id, "timestamp": timestamp(), **fields}
        with open(self.transcript_path, "a") as transcript:
            transcript.write(json.dumps(record) + "\n")
        self._remember(record)

    def _remember(self, record):
        if record.get("subtype") == "compact_boundary":
            self.messages = []
        elif "message" in record and not record.get("isApiErrorMessage"):
            self.messages.append(record["message"])
