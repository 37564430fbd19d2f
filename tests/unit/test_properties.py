"""Seeded property tests of what reads screens and records, and of what is pasted."""

import json
import textwrap

from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.brief.pasting import text_findings
from dispatcher.runtimes import registry
from dispatcher.runtimes.values import View
from dispatcher.system.json_files import read_lines
from dispatcher.system.printable import escape_controls
from dispatcher.system.screen import Screen
from dispatcher.turns.drafts import Holds, holds

QUICK = settings(derandomize=True, max_examples=150, deadline=None, database=None)
CLAUDE = registry.named("claude")
WORDS = st.sampled_from(
    ["retry", "é", "日本", "😀", ".png ", "\n", "\n\n\n", " ", "#12", "\\", "@a", "x" * 500]
)
TEXTS = st.lists(WORDS, max_size=40).map(lambda words: f"Do {''.join(words)}".strip())
DRAWN = st.sampled_from(
    [*"─❯›┃╹▀│>↑\xa0 \n", "─" * 40, "1. Yes", "\x1b[2m", "\x1b[0m", "\x1b[38;5;2m", "esc to", "/x ["]
)


@QUICK
@given(TEXTS)
def test_a_follow_up_is_pasted_whole_in_pieces_that_do_not_collapse(text):
    pieces = CLAUDE.input.encode(text, None).pieces
    assert "".join(pieces) == f"{text} "
    assert all(len(piece.encode("utf-16-le")) <= 1600 and piece.count("\n") <= 2 for piece in pieces)


@QUICK
@given(TEXTS, st.integers(10, 200))
def test_our_text_is_known_however_it_wraps_and_a_persons_words_are_not_ours(text, width):
    encoded, wrapped = CLAUDE.input.encode(text, None), textwrap.fill(text, width)
    assert holds(View(wrapped), encoded) is Holds.WHOLE
    assert holds(View(f"{wrapped} mine"), encoded) is Holds.OTHER
    assert holds(View(f"mine {wrapped}"), encoded) is Holds.OTHER


@QUICK
@given(st.lists(DRAWN, max_size=40).map("".join), st.integers(0, 30), st.data())
def test_any_screen_is_read_and_one_without_a_frame_has_no_composer(styled, x, data):
    y = data.draw(st.integers(0, styled.count("\n")))
    screen = Screen(styled, x, y)
    assert len(screen.rows) == len(screen.bright_rows) == styled.count("\n") + 1
    for runtime in registry.RUNTIMES:
        assert isinstance(runtime.view(screen), View)
    assert CLAUDE.view(Screen(styled.replace("─", ""), x, y)).draft is None


@QUICK
@given(st.lists(st.dictionaries(st.text(), st.text(), max_size=2), max_size=6), st.integers(0, 400))
def test_a_record_read_while_it_is_written_gives_each_line_once(tmp_path_factory, records, cut):
    path = tmp_path_factory.getbasetemp() / "record.jsonl"
    data = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
    path.write_bytes(data[:cut])
    early = list(read_lines(path, 0))
    path.write_bytes(data)
    assert [record for record, _ in (*early, *read_lines(path, early[-1][1] if early else 0))] == records


@QUICK
@given(st.text(st.characters()))
def test_any_text_is_printed_without_control_characters(text):
    assert text_findings(escape_controls(text)) == []
