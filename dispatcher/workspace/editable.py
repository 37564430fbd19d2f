"""Python environments that run a checkout's code, because it is installed there as editable."""

import contextlib
import json
from pathlib import Path
from urllib.parse import unquote, urlsplit


def installs_from(prefix: Path, checkout: Path) -> bool:
    """Whether the environment at `prefix` has an editable install of a package in the checkout."""
    for record in prefix.glob("lib/python*/site-packages/*.dist-info/direct_url.json"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            origin = json.loads(record.read_bytes())
            source = Path(unquote(urlsplit(origin["url"]).path))
            if origin["dir_info"]["editable"] and source.resolve().is_relative_to(checkout):
                return True
    return False
