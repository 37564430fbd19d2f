import json
import uuid
from datetime import UTC, datetime

from dispatcher.runtimes.codex import RUNTIME
from dispatcher.system.bundle import SKILLS
from rig.agents.base import AgentRig, event_stream
from rig.model import CutOff, Refuse, Request, Say, Shell, Tool, Write

# Like all current models, it calls its tools from JavaScript.
MODEL = "gpt-6.2-sol"


class Codex(AgentRig):
    name = "codex"
    is_sandboxed = True

    def configure(self, world):
        world.env["STUB_KEY"] = "dummy-key-for-the-stub-model"
        # Codex makes no links to its helper programs if its home is inside the temporary folder. With a
        # system `bwrap` older than 0.9, its sandbox cannot start without the link `codex-linux-sandbox`.
        temporary = world.root / "tmp"
        temporary.mkdir(exist_ok=True)
        world.env["TMPDIR"] = str(temporary)
        self.settings(world)
        self.has_seen_release(world, RUNTIME.tested_version)
        rule = 'prefix_rule(pattern=["env", "ASK=1"], decision="prompt")\n'
        world.write(world.home / ".codex/rules/default.rules", rule)

    def has_seen_release(self, world, version):
        """Store the result of a check for updates, so recent that Codex makes no other."""
        seen = {"latest_version": version, "last_checked_at": datetime.now(UTC).isoformat()}
        world.write(world.home / ".codex/version.json", json.dumps(seen))

    def settings(self, world, more="", trusted=True, plugins=False):
        """Codex's defaults, but for the stub model, no retries, and nothing that calls another host."""
        world.write(
            world.home / ".codex/config.toml",
            f"""\
model = "{MODEL}"
model_provider = "stub"
analytics.enabled = false
features.plugins = {json.dumps(plugins)}
features.daemon_updates = false
{more}
[model_providers.stub]
name = "stub"
base_url = "{world.model.url}/v1"
wire_api = "responses"
env_key = "STUB_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
            + f'[projects.{json.dumps(str(world.repo))}]\ntrust_level = "trusted"\n' * trusted,
        )

    def by_hand(self, world):
        """A client of the shared daemon, as plain `codex` is."""
        installed = world.home / ".agents/skills/flow"
        if not installed.exists():
            installed.parent.mkdir(parents=True, exist_ok=True)
            installed.symlink_to(SKILLS / "skills")
        return ["codex"]

    def is_ready(self, screen):
        return "› Ask Codex" in screen and MODEL in screen.rpartition("› Ask Codex")[2].lower()

    def serves(self, path):
        return path == "/v1/responses"

    def parse(self, body):
        about = json.loads(body["client_metadata"]["x-codex-turn-metadata"])
        if (about["request_kind"], about.get("thread_source")) == ("turn", "subagent"):
            return Request(["a subagent's turn"], [], body)
        if (about["request_kind"], about.get("thread_source")) != ("turn", "user"):
            return None
        texts = [_text(item["content"]) for item in body["input"] if item.get("role") == "user"]
        results = [_text(item["output"]) for item in body["input"] if "output" in item]
        return Request([text for text in texts if not text.startswith("<skill>")], results, body)

    def respond(self, steps, body):
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        usage = {"input_tokens": 211, "output_tokens": 5, "total_tokens": 216}
        usage["input_tokens_details"] = {"cached_tokens": 200}
        usage["output_tokens_details"] = {"reasoning_tokens": 2}
        end = {"type": "response.completed", "response": response | {"usage": usage}}
        if reason := {CutOff: "max_output_tokens", Refuse: "content_filter"}.get(type(steps[-1])):
            end["type"] = "response.incomplete"
            end["response"] |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        return event_stream(
            [
                {"type": "response.created", "response": response},
                *({"type": "response.output_item.done", "item": _item(step)} for step in steps),
                end,
            ]
        )


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _item(step):
    ids = {"id": f"item_{uuid.uuid4().hex}", "call_id": f"call_{uuid.uuid4().hex}"}
    match step:
        case Say(text):
            content = [{"type": "output_text", "text": text}]
            return {"type": "message", "id": ids["id"], "role": "assistant", "content": content}
        case Tool(name, args):
            group = {"namespace": "collaboration"} if name == "spawn_agent" else {}
            return {"type": "function_call", **ids, **group, "name": name, "arguments": json.dumps(args)}
        case Shell(command, ask):
            tool, given = "exec_command", {"cmd": f"env ASK=1 {command}" if ask else command, "login": False}
        case Write(path, content):
            added = "".join(f"+{line}\n" for line in content.splitlines())
            tool, given = "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
    script = f"text(await tools.{tool}({json.dumps(given)}))"
    return {"type": "custom_tool_call", **ids, "name": "exec", "input": script}


AGENT = Codex()
