// The plugin that dispatch-ticket gives to each opencode that it launches. It runs the fence before each
// tool, applies the role's effort, and reports the agent's set-up and sessions.
// plugin.py copies it into the pane's folder, and writes its settings beside it.

import { spawn } from "node:child_process"
import { appendFileSync, readFileSync, writeFileSync } from "node:fs"

const settings = JSON.parse(readFileSync(new URL("plugin-settings.json", import.meta.url), "utf8"))

// Ask the fence about a tool call. The promise is rejected, with the reason, unless the fence allows it.
function checkWithFence(call) {
  const [program, ...args] = settings.fence
  return new Promise((allow, deny) => {
    const fence = spawn(program, args, { stdio: ["pipe", "ignore", "pipe"] })
    let reason = ""
    fence.stderr.setEncoding("utf8")
    fence.stderr.on("data", (text) => (reason += text))
    fence.on("error", deny)
    fence.on("close", (code) => (code === 0 ? allow() : deny(new Error(reason))))
    fence.stdin.on("error", deny)
    fence.stdin.end(JSON.stringify(call))
  })
}

// Return the efforts that each model takes, by a name such as "provider/model".
function effortsByModel(providers) {
  const efforts = {}
  for (const provider of providers) {
    for (const [name, model] of Object.entries(provider.models)) {
      efforts[`${provider.id}/${name}`] = Object.keys(model.variants ?? {})
    }
  }
  return efforts
}

// Return only a template's placeholders and backticks: opencode may have put a variable's value in the rest.
function outline(template) {
  const marks = String(template).match(/!?`|\$ARGUMENTS|\$\d/g) ?? []
  return marks.join(" ")
}

// Write down the commands, subagents and models that this opencode has loaded.
async function reportSetUp(client) {
  const [commands, agents, config] = await Promise.all([
    client.command.list(),
    client.app.agents(),
    client.config.providers(),
  ])
  const setUp = {
    commands: Object.fromEntries(commands.data.map(({ name, template }) => [name, outline(template)])),
    agents: agents.data.map(({ name }) => name),
    models: effortsByModel(config.data.providers),
    model: settings.model,
    effort: settings.effort,
  }
  writeFileSync(settings.set_up_file, JSON.stringify(setUp))
}

export const DispatchTicket = async ({ client, directory }) => {
  for (const name of settings.npm_variables) delete process.env[name]
  reportSetUp(client) // Not awaited: opencode answers only once its plugins have loaded.
  checkWithFence({}).catch(() => {}) // With no tool, the fence only notes that it runs.

  return {
    "tool.execute.before": ({ tool }, { args }) =>
      checkWithFence({ tool_name: tool, tool_input: args, cwd: directory }),

    "chat.message": async ({ sessionID }) => {
      try {
        appendFileSync(settings.sessions_file, JSON.stringify({ id: sessionID }) + "\n")
      } catch {
        // The repository has moved. An error here would drop the prompt.
      }
    },

    // The database changes with the work of any opencode, and this file only with that of this one.
    event: async ({ event }) => {
      try {
        if (/^(message|session|permission|question)\./.test(event.type)) writeFileSync(settings.pulse_file, event.type)
      } catch {
        // The repository has moved.
      }
    },

    // The effort is not set as the message's variant, which opencode would save as the user's own choice.
    "chat.params": async ({ agent, model }, { options }) => {
      if (settings.effort && agent !== "title") Object.assign(options, model.variants?.[settings.effort])
    },

    // The agent's shell is as the user's: npm keeps its patience, and another opencode gets no fence.
    "shell.env": async (_, { env }) => {
      for (const name of settings.npm_variables) env[name] ??= undefined
      env[settings.config_variable] = process.env[settings.inherited_variable]
      env[settings.inherited_variable] = undefined
    },
  }
}
