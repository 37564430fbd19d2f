"""Installing the package as a user does: today's source, or a released commit."""

import shutil
import subprocess
import sys

from rig.world import CHECKOUT

SOURCES = ("dispatcher", "roles", "skills", "pyproject.toml", "README.md", ".gitignore")


def sh(*argv, cwd=None):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_venv(venv):
    sh(sys.executable, "-m", "venv", "--without-pip", venv)


def pip_install(venv, *arguments):
    sh(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", *arguments)


def copy_todays_source(folder):
    folder.mkdir()
    for name in SOURCES:
        copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy
        copy(CHECKOUT / name, folder / name)
    return folder


def copy_release(folder, commit):
    folder.mkdir()
    sh("git", "archive", "--output", folder / "release.tar", commit, cwd=CHECKOUT)
    sh("tar", "-xf", "release.tar", cwd=folder)
    return folder
