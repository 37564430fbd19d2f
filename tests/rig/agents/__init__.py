"""One module per agent, each with an `AGENT`. `AGENTS` has the real CLIs, and `RIGS` all."""

from rig.agents import claude, codex, gemini, opencode, scripted

AGENTS = {module.AGENT.name: module.AGENT for module in (claude, codex, gemini, opencode)}
SCRIPTED = "scripted"
RIGS = AGENTS | {SCRIPTED: scripted.AGENT}
