# Set-up that the scripts share; each function skips work that is already done. Runs on macOS's bash 3.2.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

note() { printf '%s\n' "$*" >&2; }
fail() { note "$*"; exit 2; }
has() { command -v "$1" >/dev/null 2>&1; }

# The command that installs a program on this system, if we know one.
install_command() {
  local manager packages=$1
  for manager in brew apt-get dnf pacman apk zypper ''; do
    if has "$manager"; then break; fi
  done
  case $manager:$1 in
    brew:node) packages=node ;;
    *:node) packages='nodejs npm' ;;
    pacman:gh | apk:gh) packages=github-cli ;;
    apt-get:ssh) packages=openssh-client ;;
    apt-get:sshd | dnf:sshd) packages=openssh-server ;;
    dnf:ssh) packages=openssh-clients ;;
    *:ssh | *:sshd) packages=openssh ;;
    dnf:ps | pacman:ps) packages=procps-ng ;;
    *:ps) packages=procps ;;
    apt-get:python) packages='python3 python3-venv' ;;
    dnf:python) packages=python3.12 ;;
    zypper:python) packages=python311 ;;
  esac
  case $manager in
    brew) echo "brew install $packages" ;;
    dnf | zypper) echo "$manager install -y $packages" ;;
    apt-get) echo "apt-get update && apt-get install -y $packages" ;;
    pacman) echo "pacman -S --needed --noconfirm $packages" ;;
    apk) echo "apk add $packages" ;;
  esac
}

# need PROGRAM CHECK [DESCRIPTION FALLBACK]: install PROGRAM unless CHECK passes, never asking for a password.
need() {
  local program=$1 check=$2 what=${3:-$1} fallback=${4:-} command sudo=
  if eval "$check"; then return; fi
  command=$(install_command "$program")
  [ -n "$command" ] || fail "$what is missing. ${fallback:-Install it}, then run this again."
  if [ "$(id -u)" != 0 ] && ! has brew; then
    sudo='sudo -n'
    has sudo && sudo -n true 2>/dev/null || fail "$what is missing. Run: sudo sh -c '$command'"
  fi
  note "Installing $what: $command"
  $sudo env DEBIAN_FRONTEND=noninteractive sh -c "$command" >&2 || fail "$what is missing, and this failed: $command"
  hash -r
  eval "$check" || fail "This system's packages have no $what. ${fallback:-Install it}, then run this again."
}

need_tools() {
  local program
  for program in git tmux ps; do need "$program" "has $program"; done
}

need_test_tools() {
  need git-crypt 'has git-crypt'
  need jq 'has jq'
  need ssh 'has ssh'
  need sshd 'has sshd || [ -x /usr/sbin/sshd ]'
}

# The GitHub CLI, for the tests of pull requests. They take the one in .tools, or else the one on PATH.
install_gh() {
  if [ -x .tools/gh/bin/gh ] || has gh; then return; fi
  if has micromamba; then
    note 'Installing gh into .tools/gh'
    rm -rf .tools/gh
    micromamba create --yes --quiet --prefix "$PWD/.tools/gh" --override-channels -c conda-forge gh >&2 && return
  fi
  need gh 'has gh' gh 'Install it or micromamba'
}

find_python() {
  for python in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then return; fi
  done
  return 1
}

# make_venv FOLDER. One that was moved, or whose Python was removed, is made again.
make_venv() {
  if "$1/bin/pip" --version 2>/dev/null | grep -qF "$(pwd -P)/$1/"; then return; fi
  need python find_python 'Python 3.11 or later with venv' 'Run `uv python install 3.13`'
  note "Making $1"
  "$python" -m venv --clear "$(pwd -P)/$1"
}

# once STAMP INPUT COMMAND...: run COMMAND unless it has succeeded since the file INPUT last changed.
once() {
  local stamp=$1 wanted
  wanted=$(cksum <"$2")
  shift 2
  if [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; then return; fi
  note "Running: $*"
  "$@" >&2 || fail "That failed; fix the cause above, then run this again."
  printf '%s\n' "$wanted" >"$stamp"
}

# install_package [EXTRA]
install_package() {
  need_tools
  make_venv .venv
  once ".venv/installed${1:+-$1}" pyproject.toml .venv/bin/pip install --quiet --editable ".${1:+[$1]}"
}

node_is_recent() {
  has npm && node -e 'process.exit(+(parseInt(process.versions.node) < 20))' 2>/dev/null
}

npm_install_agents() {
  mkdir -p .tools/agents
  cp tests/rig/package.json .tools/agents/
  # These two put their native programs in place with a postinstall script, which newer npm must be told to run.
  npm pkg set --prefix .tools/agents --json allowScripts='{"@anthropic-ai/claude-code": true, "opencode-ai": true}'
  npm install --prefix .tools/agents --ignore-scripts=false --include=optional --no-audit --no-fund
}

install_agents() {
  need_tools
  need node node_is_recent 'Node 20 or later with npm' 'Run `nvm install 22`'
  once .tools/agents/node_modules/.installed tests/rig/package.json npm_install_agents
}

# run_installed MODULE ARGUMENT...: run a package of scripts/ on a byte-compiled install of today's source.
run_installed() {
  make_venv .tools/installed
  note 'Installing the package into .tools/installed'
  .tools/installed/bin/pip install --quiet --compile . >&2
  PYTHONPATH=$PWD/scripts:$PWD/tests exec "$PWD/.tools/installed/bin/python" -P -m "$@"
}
