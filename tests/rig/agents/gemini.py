import json

from dispatcher.system.bundle import SKILLS
from rig.agents.base import AgentRig, event_stream
from rig.model import CutOff, Refuse, Request, Say, Shell, Tool, Write

POLICY = """\
[[rule]]
toolName = ["run_shell_command", "write_file", "activate_skill"]
decision = "allow"
allowRedirection = true
priority = 100

[[rule]]
toolName = "run_shell_command"
commandPrefix = "nice"
decision = "ask_user"
priority = 200
"""
# With no model named, Gemini CLI first asks which one should take each prompt.
ROUTE = {
    "reasoning": "Easy.",
    "model_choice": "flash",
    "complexity_reasoning": "Easy.",
    "complexity_score": 1,
}


class Gemini(AgentRig):
    name = "gemini"

    def configure(self, world):
        world.env |= {"GEMINI_API_KEY": "dummy-key-for-the-stub", "GOOGLE_GEMINI_BASE_URL": world.model.url}
        self.trust(world, world.root)
        self.settings(world)
        world.write(world.home / ".gemini/policies/tests.toml", POLICY)

    def trust(self, world, *folders):
        trusted = {str(folder): "TRUST_FOLDER" for folder in folders}
        world.write(world.home / ".gemini/trustedFolders.json", json.dumps(trusted))

    def settings(self, world, **more):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            # The update check and the statistics would reach the internet.
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            # Otherwise Gemini CLI refuses a write to the main checkout itself, before the fence is asked.
            "context": {"includeDirectories": [str(world.repo)]},
            "privacy": {"usageStatisticsEnabled": False},
        }
        world.write(world.home / ".gemini/settings.json", json.dumps(settings | more))

    def by_hand(self, world):
        for skill in SKILLS.glob("skills/*/SKILL.md"):
            prompt = json.dumps(skill.read_text().split("---", 2)[2], ensure_ascii=False)
            world.write(world.home / f".gemini/commands/flow/{skill.parent.name}.toml", f"prompt = {prompt}")
        return ["gemini"]

    def is_ready(self, screen):
        return "Type your message" in screen

    def serves(self, path):
        return path.startswith("/v1beta/models/")

    def parse(self, body):
        if not any(tool.get("functionDeclarations") for tool in body.get("tools", ())):
            return None
        parts = [
            part for message in body["contents"] if message["role"] == "user" for part in message["parts"]
        ]
        prompts = [
            part["text"]
            for part in parts
            if not part.get("text", "<session_context>").startswith("<session_context>")
        ]
        responses = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        return Request(prompts, ["\n".join(map(str, response.values())) for response in responses], body)

    def respond(self, steps, body):
        if body.get("generationConfig", {}).get("responseMimeType") == "application/json":
            steps = [Say(json.dumps(ROUTE))]
        reason = {CutOff: "MAX_TOKENS", Refuse: "SAFETY"}.get(type(steps[-1]), "STOP")
        candidate = {"content": {"role": "model", "parts": [*map(_part, steps)]}, "finishReason": reason}
        usage = {"promptTokenCount": 211, "candidatesTokenCount": 3, "totalTokenCount": 216}
        usage |= {"cachedContentTokenCount": 200, "thoughtsTokenCount": 2}
        reply = {"candidates": [candidate], "usageMetadata": usage}
        # Side requests, such as for a summary, are not streamed.
        return (
            event_stream([reply], named=False)
            if self.parse(body)
            else ("application/json", json.dumps(reply))
        )

    def escaped(self, text):
        return text.replace("@", "\\@")

    def error(self, fail):
        return {"error": {"code": fail.status, "message": fail.message, "status": "INVALID_ARGUMENT"}}


def _part(step):
    match step:
        case Say(text):
            return {"text": text}
        case Shell(command, ask):
            step = Tool("run_shell_command", {"command": f"nice {command}" if ask else command})
        case Write(path, content):
            step = Tool("write_file", {"file_path": str(path), "content": content})
    return {"functionCall": {"name": step.name, "args": step.args}}


AGENT = Gemini()
