import json
import uuid

from dispatcher.system.bundle import SKILLS
from rig.agents.base import AgentRig, event_stream
from rig.model import CutOff, Fail, Refuse, Request, Say, Shell, Tool, Write

KEY = "sk-ant-dummy-key-for-the-stub-model"


class Claude(AgentRig):
    name = "claude"
    # The default mode, auto, has the provider's server check each shell command, which the stub cannot do.
    role_args = ("--permission-mode", "manual")

    def configure(self, world):
        world.env |= {
            "ANTHROPIC_BASE_URL": world.model.url,
            "ANTHROPIC_API_KEY": KEY,
            # These two keep it off the network.
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        self.trust(world, world.repo)
        self.settings(world)

    def use_defaults(self, world, *commands):
        """Leave the default permission mode on, with no setting but a rule for each of `commands`."""
        world.role("builder", args=[])
        allowed = [f"Bash({command} *)" for command in commands]
        world.write(world.home / ".claude/settings.json", json.dumps({"permissions": {"allow": allowed}}))

    def subscribe(self, world):
        """Sign in as a subscriber does, in place of the API key."""
        del world.env["ANTHROPIC_API_KEY"]
        world.env["CLAUDE_CODE_OAUTH_TOKEN"] = "sk-ant-oat01-dummy-token-for-the-stub-model"

    def usage_limit(self, lifts_at):
        headers = {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": str(lifts_at),
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
        }
        return Fail(429, "used up", headers)

    def trust(self, world, *folders):
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(folder): {"hasTrustDialogAccepted": True} for folder in folders},
        }
        world.write(world.home / ".claude.json", json.dumps(state))

    def settings(self, world, **more):
        permissions = {"allow": ["Bash", "Edit", "Write", "Read"], "ask": ["Bash(env ASK=1 *)"]}
        world.write(world.home / ".claude/settings.json", json.dumps({"permissions": permissions, **more}))

    def by_hand(self, world):
        return ["claude", *self.role_args, "--plugin-dir", str(SKILLS)]

    def is_ready(self, screen):
        return "❯\xa0" in screen

    def serves(self, path):
        return path.split("?")[0] == "/v1/messages"

    def parse(self, body):
        if not body.get("tools"):
            return None
        blocks = [
            block
            for message in body["messages"]
            if message["role"] == "user"
            for block in _blocks(message["content"])
        ]
        # A command's arguments reach the model twice: in its tags, and below the skill's text.
        prompts = [
            block["text"]
            for block in blocks
            if block["type"] == "text" and not block["text"].startswith("Base directory for this skill")
        ]
        results = [
            "".join(part.get("text", "") for part in _blocks(block["content"]))
            for block in blocks
            if block["type"] == "tool_result"
        ]
        return Request(prompts, results, body)

    def respond(self, steps, body):
        usage = {"input_tokens": 8, "cache_creation_input_tokens": 3}
        usage |= {"output_tokens": 5, "cache_read_input_tokens": 200}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
        message |= {"model": body["model"], "content": [], "usage": usage | {"output_tokens": 1}}
        events = [{"type": "message_start", "message": message}]
        for index, step in enumerate(steps):
            block, delta = _content(step)
            events += [
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        reason = "end_turn" if all(isinstance(step, Say) for step in steps) else "tool_use"
        reason = {CutOff: "max_tokens", Refuse: "refusal"}.get(type(steps[-1]), reason)
        events += [
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]
        return event_stream(events)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _content(step):
    match step:
        case Say(text):
            return {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        case Shell(command, ask):
            step = Tool("Bash", {"command": f"env ASK=1 {command}" if ask else command})
        case Write(path, content):
            step = Tool("Write", {"file_path": str(path), "content": content})
    block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.name, "input": {}}
    return block, {"type": "input_json_delta", "partial_json": json.dumps(step.args)}


AGENT = Claude()
