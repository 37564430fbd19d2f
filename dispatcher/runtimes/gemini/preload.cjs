// Node runs this before a Gemini CLI that dispatch-ticket launched. It adds the folder that it lies in to
// the extensions which that one process finds. Gemini CLI has no option for this: it looks only in the
// user's own folder, where we write nothing. extension.py copies this file, and writes its settings.

const fs = require("node:fs")
const path = require("node:path")
const settings = require("./preload-settings.json")

// The first process only starts the one that works. The shells of that one get the user's own options.
if (process.env.GEMINI_CLI_NO_RELAUNCH) {
  const options = (process.env.NODE_OPTIONS ?? "").replace(settings.node_option, "").trim()
  if (options) process.env.NODE_OPTIONS = options
  else delete process.env.NODE_OPTIONS
}

const isExtensionsFolder = (folder) => folder === settings.extensions_folder
const { existsSync } = fs
const { readdir } = fs.promises

fs.existsSync = (file) => isExtensionsFolder(file) || existsSync(file)

fs.promises.readdir = async (folder, options) => {
  if (!isExtensionsFolder(folder) || options) return readdir(folder, options)
  const theirs = existsSync(folder) ? await readdir(folder) : []
  return [...theirs, path.relative(folder, __dirname)]
}

require("node:module").syncBuiltinESMExports()
