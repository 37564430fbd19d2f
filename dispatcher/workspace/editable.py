"""Python environments that run a checkout's code, because it is installed there as editable."""

import contextlib
import json
import os
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

_PROJECT_FILES = ("pyproject.toml", "setup.py")
_PRINT_PREFIXES = "import site, sys; print(sys.prefix); print(site.getuserbase())"
_ANSWER_S = 10


def is_in_default_python(checkout: Path) -> bool:
    """Whether the `python3` on the PATH, outside the checkout, has an editable install of it."""
    if not any((checkout / name).exists() for name in _PROJECT_FILES):
        return False
    # Only it can tell: under pyenv and its like, it is a script that chooses a Python by the folder.
    question = ["python3", "-I", "-c", _PRINT_PREFIXES]
    try:
        answer = subprocess.run(
            question, cwd=checkout, stdin=subprocess.DEVNULL, capture_output=True, timeout=_ANSWER_S
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    prefixes = [Path(os.fsdecode(line)).resolve() for line in answer.stdout.splitlines()]
    return any(installs_from(prefix, checkout) for prefix in prefixes if not prefix.is_relative_to(checkout))


def installs_from(prefix: Path, checkout: Path) -> bool:
    """Whether the environment at `prefix` has an editable install of a package in the checkout."""
    for record in prefix.glob("lib/python*/site-packages/*.dist-info/direct_url.json"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            origin = json.loads(record.read_bytes())
            source = Path(unquote(urlsplit(origin["url"]).path))
            if origin["dir_info"]["editable"] and source.resolve().is_relative_to(checkout):
                return True
    return False
