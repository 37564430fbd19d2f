"""After 10,000 closed dispatches and with a 100 MB transcript, both made of copies of one real dispatch."""

import contextlib
import json
import sqlite3
from functools import partial

from rig.world import World

from benchmark.inputs import ID
from benchmark.timing import costs, interleaved, ours
from dispatcher.store.audit import digest

CLOSED, TRANSCRIPT_BYTES = 10_000, 100_000_000


def one_dispatch(world, pane):
    sent = ours(world, "send", world.brief(), "--pane", pane)
    world.run("wait", ID)
    status = ours(world, "status")
    world.run("close", ID)
    return {"send": sent, "status": status}


def multiply_ledger(path):
    with contextlib.closing(sqlite3.connect(path)) as ledger, ledger:
        for table in ("turns", "intents", "closed"):
            token, *rest = ledger.execute(f"SELECT * FROM {table}").fetchone()
            copies = ((digest(f"{token}{number}")[: len(token)], *rest) for number in range(CLOSED))
            ledger.executemany(f"INSERT INTO {table} VALUES (?{', ?' * len(rest)})", copies)


def multiply_audit_log(path):
    lines = path.read_text().splitlines()
    for entry in [*map(json.loads, lines)] * CLOSED:
        lines.append(json.dumps(entry | {"prev": digest(lines[-1])}))
    path.write_text("\n".join(lines) + "\n")


def multiply_transcript(path):
    records = path.read_bytes().rpartition(b"\n")[0] + b"\n"
    with path.open("ab") as file:
        file.write(records * (TRANSCRIPT_BYTES // len(records) + 1))


def measure(options):
    with World() as empty, World() as aged:
        worlds = {"empty": empty, "aged": aged}
        cases = {name: partial(one_dispatch, world, world.start_agent()) for name, world in worlds.items()}
        for case in cases.values():
            case()
        multiply_ledger(aged.state / "ledger.sqlite")
        multiply_audit_log(aged.state / "audit.jsonl")
        (transcript,) = aged.home.glob(".claude/projects/*/*.jsonl")
        multiply_transcript(transcript)
        took = interleaved(options.samples, cases)
        aged.run("audit", "--verify")
        assert transcript.stat().st_size > TRANSCRIPT_BYTES
    for verb in ("send", "status"):
        yield costs(f"`{verb}`", took["aged", verb], "with no history", took["empty", verb], 1.2)
