"""Pointing the variables that find tools and code at a worktree, in place of the sender's checkout."""

import os
import shlex
import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path

from dispatcher.runtimes import registry
from dispatcher.store.folders import ensure_state_dir
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo
from dispatcher.workspace.editable import installs_from

# Each holds a path, or several with colons between. Any other variable may name a key or a database,
# which only the main checkout has.
_VARIABLES = (
    *("PATH", "MANPATH", "DIRENV_LAYOUT_DIR", "DEVENV_ROOT", "PIXI_PROJECT_ROOT", "PIXI_PROJECT_MANIFEST"),
    *("VIRTUAL_ENV", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "MYPYPATH", "CONDA_PREFIX"),
    *("UV_PROJECT", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON", "PIPENV_PIPFILE"),
    *("NODE_PATH", "INIT_CWD", "PROJECT_CWD", "npm_config_local_prefix", "npm_package_json"),
    *("GEM_HOME", "GEM_PATH", "RUBYLIB", "BUNDLE_GEMFILE", "BUNDLE_PATH", "BUNDLE_BIN", "BUNDLE_APP_CONFIG"),
    *("GOPATH", "GOBIN", "GOWORK", "CARGO_TARGET_DIR", "CLASSPATH", "PERL5LIB", "PERL_LOCAL_LIB_ROOT"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH"),
    *("CPLUS_INCLUDE_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "JULIA_PROJECT", "R_LIBS", "R_LIBS_USER"),
)
# Besides the agent CLIs: this command, what it runs, and what runs most of them.
_ALWAYS_REACHABLE = ("dispatch-ticket", "git", "tmux", "node")


def repointed(repo: Repo, worktree: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that lead to the sender's tools, changed to lead to the worktree's."""
    moves = _moves(repo, worktree, environment)
    changed = {}
    for name in environment.keys() & _VARIABLES:
        entries = []
        for entry in environment[name].split(os.pathsep):
            moved = _moved(entry, moves)
            entries.append(moved)
            if name == "PATH" and moved != entry and (stand_in := _stand_in_for(repo, entry)):
                entries.append(str(stand_in))
        changed[name] = os.pathsep.join(entries)
    return changed


def _moves(repo: Repo, worktree: Path, environment: Mapping[str, str]) -> dict[Path, Path]:
    """Return where each folder's paths go. A folder that goes to itself shields its paths."""
    checkouts = [repo.main, repo.here]
    senders = environment.get("DISPATCH_WORKTREE")
    if senders and environment.get("DISPATCH_MAIN") == str(repo.main):
        checkouts.append(Path(senders))
    home = Path.home().resolve()
    # In a repository of dotfiles, every tool of the user's is in the checkout.
    checkouts = [checkout for checkout in checkouts if not home.is_relative_to(checkout)]
    others = [checkout for checkout in checkouts if checkout != worktree]
    moves = dict.fromkeys(others, worktree)

    # Poetry and virtualenvwrapper keep a checkout's virtual environment elsewhere.
    if active := environment.get("VIRTUAL_ENV"):
        venv = Path(os.path.realpath(active))
        is_elsewhere = _moved(active, moves) == active and not venv.is_relative_to(worktree)
        if is_elsewhere and any(installs_from(venv, checkout) for checkout in others):
            moves[venv] = worktree / ".venv"
    return moves | {worktree: worktree, repo.common_dir: repo.common_dir}


def _moved(entry: str, moves: Mapping[Path, Path]) -> str:
    """Return the path as the innermost folder that holds it has it moved, or else unchanged."""
    if not os.path.isabs(entry):
        return entry
    path = Path(os.path.normpath(entry))
    # A link may lead into a checkout, or out of one, as a linked `.venv` does.
    for spelling in (Path(os.path.realpath(path)), path):
        for folder in (spelling, *spelling.parents):
            real = Path(os.path.realpath(folder))
            if real in moves:
                return entry if moves[real] == real else str(moves[real] / spelling.relative_to(folder))
    return entry


def _stand_in_for(repo: Repo, path_entry: str) -> Path | None:
    """Return a folder that runs those of a PATH entry's programs which must stay reachable, if it has any."""
    names = {*_ALWAYS_REACHABLE, *(runtime.executable for runtime in registry.RUNTIMES)}
    found = [shutil.which(os.path.basename(name), path=path_entry) for name in names]
    programs = [Path(program) for program in found if program]
    if not programs:
        return None
    folder = ensure_state_dir(repo, "tools", f"{zlib.crc32(os.fsencode(path_entry)):08x}")
    for program in programs:
        # Not a link: pnpm's launchers find their package by the path that they were run by.
        script = f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n'
        write_whole(folder / program.name, os.fsencode(script), 0o700, durable=False)
    for stale in {file.name for file in folder.glob("[!.]*")} - {program.name for program in programs}:
        (folder / stale).unlink(missing_ok=True)
    return folder
