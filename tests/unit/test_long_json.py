import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.system import long_json
from dispatcher.system.json_files import read_lines

AWKWARD = st.text('"\\u\n/a0é漢😀', max_size=60)
NOTICE = "\n\n[dispatch-ticket cut the middle of this long text. All of it is in there]\n\n"


def through(value, size, ascii_only):
    data = json.dumps(value, ensure_ascii=ascii_only).encode()
    pieces = [data[start : start + size] for start in range(0, len(data), size)]
    return json.loads(long_json.shortened(pieces, "there"))


@given(st.dictionaries(AWKWARD, st.lists(AWKWARD | st.integers())), st.integers(1, 9), st.booleans())
def test_short_strings_are_unchanged_wherever_the_pieces_part(value, size, ascii_only):
    assert through(value, size, ascii_only) == value


@given(AWKWARD, AWKWARD, st.integers(1, 40), st.booleans())
def test_a_long_string_keeps_whole_characters_of_both_ends(opening, closing, size, ascii_only):
    text = f"<{opening}{'x' * 100}{closing}>"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_json, "LONGEST_STRING", 100)
        patch.setattr(long_json, "_KEPT_AT_EACH_END", 20)
        cut, after = through([text, "after"], size, ascii_only)
    start, end = cut.split(NOTICE)
    assert start and text.startswith(start)
    assert end and text.endswith(end)
    assert after == "after"


@pytest.mark.parametrize("character", ["\\", '"', "😀", "    "])
def test_the_longest_text_that_can_be_sent_is_never_cut(character):
    text = character * (50_000 if character == "😀" else 200_000)
    assert through(text, long_json.PIECE, True) == text


def test_a_huge_line_is_read_in_little_memory_and_only_once_it_is_whole(tmp_path):
    path = tmp_path / "record.jsonl"
    path.write_text("{}\n" + json.dumps({"text": 'a "line"\n' * 2_000_000, "tokens": 7}))
    assert list(read_lines(path, 0)) == [({}, 3)]
    with path.open("a") as file:
        file.write("\n{}\n")
    tracemalloc.start()
    (huge, past_huge), (_, past_all) = read_lines(path, 3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 12_000_000
    assert f"All of it is in {path}, on the line that starts at byte 3]" in huge["text"]
    assert (huge["tokens"], past_huge + 3, past_all) == (7, past_all, path.stat().st_size)
