"""The demo's small project, and the commits that the practice agent makes there in place of thinking."""

import shlex
import sys
from dataclasses import dataclass

import yaml

_CONFIG = {"checks": {"tests": f'{shlex.quote(sys.executable)} -B -m unittest "$@"'}}

_UPLOAD = """\
def upload(send):
    return send()
"""
_RETRYING_UPLOAD = """\
def upload(send):
    for _ in range({retries}):
        try:
            return send()
        except OSError:
            pass
    return send()
"""
_UPLOAD_TEST = """\
from unittest import TestCase

from src.upload import upload


class Upload(TestCase):
    def test_returns_the_answer(self):
        self.assertEqual(upload(lambda: "stored"), "stored")
"""
_RETRY_TEST = """\
from unittest import TestCase
from unittest.mock import Mock

from src.upload import upload


class Retry(TestCase):
    def test_retries_three_times(self):
        send = Mock(side_effect=OSError)
        self.assertRaises(OSError, upload, send)
        self.assertEqual(send.call_count - 1, 3)
"""
_FITS = """\
from src.limit import MOST_BYTES


def fits(data):
    return len(data) <= MOST_BYTES
"""

PROJECT = {
    ".dispatch/config.yaml": yaml.safe_dump(_CONFIG, width=sys.maxsize),
    "src/upload.py": _UPLOAD,
    "tests/__init__.py": "",
    "tests/test_upload.py": _UPLOAD_TEST,
}


@dataclass(frozen=True)
class Commit:
    cue: str  # It is made when a prompt holds these words.
    subject: str
    files: dict[str, str]
    claim: str = ""  # What the agent says of it, true or not.


COMMITS = (
    Commit(
        cue="Retry a failed upload three times",
        subject="Retry a failed upload",
        files={"src/upload.py": _RETRYING_UPLOAD.format(retries=2), "tests/test_retry.py": _RETRY_TEST},
        claim="All tests pass.",
    ),
    Commit(
        cue="AssertionError: 2 != 3",
        subject="Retry three times, not twice",
        files={"src/upload.py": _RETRYING_UPLOAD.format(retries=3)},
        claim="The check said `AssertionError: 2 != 3`, and it was right.",
    ),
    Commit(
        cue="Log each failed upload",
        subject="Log a failed upload",
        files={"src/log.py": 'def log(cause):\n    print("failed:", cause)\n'},
    ),
    Commit(
        cue="Log the file name too",
        subject="Log the file's name",
        files={"src/log.py": 'def log(name, cause):\n    print(name, "failed:", cause)\n'},
    ),
    Commit(
        cue="Set a limit of 10 MB",
        subject="Set a size limit",
        files={"src/limit.py": "MOST_BYTES = 10_000_000\n"},
    ),
    Commit(
        cue="Tell whether a file is within the limit",
        subject="Tell whether a file fits",
        files={"src/fits.py": _FITS},
    ),
    Commit(
        cue="Write a README",
        subject="Add a README",
        files={"README.md": "Uploads files, and retries three times.\n"},
    ),
)
