import json

from dispatcher.runtimes.opencode.cursor import Position
from dispatcher.runtimes.opencode.database import Database


def test_a_huge_reply_is_cut_and_names_the_row_that_has_all_of_it(database):
    part = {"type": "text", "text": f"First. {'word ' * 500_000}Last."}
    database.connection.execute("INSERT INTO part VALUES (7, 'message', ?)", [json.dumps(part)])
    with Database(database.path) as reader:
        text = reader.parts(Position(0, "message")).text
    assert text.startswith("First.") and text.endswith("Last.") and len(text) < 210_000
    assert f"All of it is in {database.path}, in the row 7 " in text
