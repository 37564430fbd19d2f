"""The key that submits a prompt, under the user's own bindings."""

import json

import pytest

from dispatcher.runtimes.claude.keybindings import submit_key


@pytest.mark.parametrize(
    ("context", "bindings", "key"),
    [
        ("Chat", {"ctrl+e": "chat:externalEditor"}, "\r"),
        ("Chat", {"enter": "chat:submit"}, "\r"),
        ("Chat", {"enter": "chat:newline"}, "\x18\r"),
        ("Chat", {"Return": None}, "\x18\r"),
        ("Chat", {"enter": "chat:newline", "ctrl+x enter": None}, None),
        ("Settings", {"enter": None}, "\r"),
        ("Chat", "malformed", "\r"),
    ],
)
def test_the_submit_key_is_one_that_still_submits(tmp_path, context, bindings, key):
    blocks = [{"context": context, "bindings": bindings}]
    (tmp_path / "keybindings.json").write_text(json.dumps({"bindings": blocks}))
    assert submit_key(tmp_path) == key
