# Every key is optional: what a project's .dispatch/config.yaml leaves out keeps its default.

# setup: cp ~/project.env .env && npm ci    # runs in each new worktree, before its agent starts
# shared_paths: [CHANGELOG.md, uv.lock]     # belong to every dispatch at once
# notify: ./scripts/notify                  # is given each change of state, as JSON on stdin
# teardown: docker compose down             # runs in the worktree, before `close` removes it
# worktree_root: ../my-project.worktrees    # a derived worktree is <worktree_root>/<id>
# workspace: my-project                     # the tmux session; by default the checkout's folder name
# fields: [Risk]                            # optional fields of your own
# guard: {allow: [security-reviewer]}       # more types of subagent that `orchestrate` lets start

# Checks are commands that an agent's commits must pass, before they are `done` and again as they land.
# They run the agent's code outside its sandbox, so there are none until you set them. To switch these on,
# remove the `# ` before each line. "$@" stands for the arguments that a brief's `must_pass` gives.
# checks:
#   tests: pytest -q "$@"

# A slow check can be left to `land`, as in `e2e: {run: npm run e2e, at: land}`.
# check_timeout: 1800                       # seconds, after which a check is ended and has failed
# max_checks: 2                             # how many run at once; by default half the cores
# retries: 2                                # how often a failed check is sent back to the agent
# land: rebase                              # or squash: how `land` puts the commits on the base branch
# stall_after: 30m                          # `run` interrupts a turn that shows no sign of life for this long

# Other machines, for `send --host` and `run --hosts`. `dispatch-ticket doctor` checks each.
# hosts: {box: {ssh: me@buildbox, path: ~/project, slots: 8}}

# A role's file, in roles/, can give `retries` of its own, and a brief's `retries` wins over both.
# Its `delivers` is `commits` if it is not done until all its work is committed, or else `reply`.

# A genre's content rules run on the fields that it requires.
genres:
  feature:
    required: [Footprint]
  bugfix:
    required: [Footprint, Cites]
  review:
    required: [Commit]
  research:
    required: [Criteria, Tool quota, Write budget, Pacing instruction, Output path]
  chore:
    required: []

# A snippet is mandatory for the roles whose files list it, and for those in its own `roles` (or `all`).
snippets:
  path-export:
    text: 'Use this checkout''s own tools: `export PATH="$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH"`.'
    roles: []
  commit-cadence:
    text: Commit each step that works, on your own branch.
    roles: []
  submodule-check:
    text: If a submodule that you need is empty, run `git submodule update --init PATH` for that one.
    roles: []
    when_exists: .gitmodules
  # no-force-push:
  #   text: Never force-push.
  #   roles: [builder, solo]
