import json
import uuid

from dispatcher.system.bundle import PLUGIN, SKILLS
from rig.agents.base import AgentRig, event_stream
from rig.model import CutOff, Refuse, Request, Say, Shell, Tool, Write


class Opencode(AgentRig):
    name = "opencode"

    def configure(self, world):
        # Each of these would reach the internet.
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")
        world.env |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
        # opencode asks npm for a package at every start; like the model, the registry is the stub.
        world.write(world.home / ".npmrc", f"registry={world.model.url}/npm/\n")
        self.settings(world)

    def settings(self, world, **more):
        options = {"baseURL": f"{world.model.url}/v1", "apiKey": "dummy"}
        # Only a model with such a name is given `apply_patch`.
        patcher = {"reasoning": True, "variants": {"low": {"reasoningEffort": "low"}}}
        models = {"one": {}, "two": {}, "gpt-5": patcher}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}
        # By default it asks before it touches a file outside the worktree, where tests keep their signals.
        permission = {"bash": {"env ASK=1 *": "ask"}, "external_directory": "allow"}
        config = {"model": "stub/one", "provider": {"stub": provider}, "permission": permission}
        world.write(world.home / ".config/opencode/opencode.json", json.dumps(config | more))

    def command(self, world, name, template):
        world.write(world.home / f".config/opencode/commands/{name}.md", template)

    def by_hand(self, world):
        for skill in SKILLS.glob("skills/*/SKILL.md"):
            self.command(world, f"{PLUGIN}:{skill.parent.name}", skill.read_text().split("---", 2)[2])
        return ["opencode"]

    def is_ready(self, screen):
        return "╹▀▀▀" in screen and "Build ·" in screen

    def serves(self, path):
        return path == "/v1/chat/completions"

    def parse(self, body):
        if not body.get("tools"):
            return None
        return Request(_texts(body, "user"), _texts(body, "tool"), body)

    def respond(self, steps, body):
        def chunk(delta, reason=None):
            choice = {"index": 0, "delta": delta, "finish_reason": reason}
            return {"id": "stub", "model": body["model"], "choices": [choice]}

        reason = "stop" if all(isinstance(step, Say) for step in steps) else "tool_calls"
        reason = {CutOff: "length", Refuse: "content_filter"}.get(type(steps[-1]), reason)
        usage = {"prompt_tokens": 211, "completion_tokens": 5}
        usage["prompt_tokens_details"] = {"cached_tokens": 200}
        usage["completion_tokens_details"] = {"reasoning_tokens": 2}
        deltas = [chunk(_delta(index, step)) for index, step in enumerate(steps)]
        return event_stream([*deltas, chunk({}, reason) | {"usage": usage}], named=False)


def _texts(body, role):
    contents = (message["content"] for message in body["messages"] if message["role"] == role)
    return [
        content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
        for content in contents
    ]


def _delta(index, step):
    match step:
        case Say(text):
            return {"role": "assistant", "content": text}
        case Shell(command, ask):
            step = Tool("bash", {"command": f"env ASK=1 {command}" if ask else command, "description": "Run"})
        case Write(path, content):
            step = Tool("write", {"filePath": str(path), "content": content})
    function = {"name": step.name, "arguments": json.dumps(step.args)}
    call = {"index": index, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}


AGENT = Opencode()
