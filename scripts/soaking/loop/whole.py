"""The soak from start to end: run under faults, run once in peace, close what needs someone, and judge."""

import json
import random
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from soaking.loop import judges, sabotage
from soaking.loop.commands import Command
from soaking.loop.havoc import Havoc
from soaking.loop.scene import Scene

_STUCK_AFTER_S = 180
_REPORT_EVERY_S = 30
_MOST_BREACHES_SHOWN = 10
# With these, `run` has done all that it can. A check of the target that is killed ends it with another.
_FINISHED = (0, 5)
_BAD_INPUT = 2


class Progress:
    """Says how far the backlog has come, and fails if the model is asked nothing for minutes."""

    def __init__(self, scene):
        self._scene = scene
        self._requests = 0
        self._moved_at = self._reported_at = scene.seconds

    def follow(self, run):
        scene = self._scene
        while run.is_running:
            time.sleep(0.1)
            self._look()
        code = run.finish()
        scene.note(f"run: exit {code}")
        return code

    def _look(self):
        scene, now = self._scene, self._scene.seconds
        if len(scene.home.model.requests) > self._requests:
            self._requests, self._moved_at = len(scene.home.model.requests), now
        assert now - self._moved_at < _STUCK_AFTER_S, f"stuck:\n{scene.log.read_text()[-3000:]}"
        if now - self._reported_at > _REPORT_EVERY_S:
            self._reported_at = now
            print(f"{len(scene.mind.heard)} tickets have reached the model, {now:.0f} s", flush=True)


def start_run(scene, review):
    return Command(scene, "run", scene.backlog, "--hosts", "box,local", "--json", *["--review"] * review)


def run_under_faults(scene, progress):
    """Repeat `run` until one has finished. About half of them have the work reviewed."""
    chance = random.Random(f"{scene.options.seed}-runs")
    havoc = Havoc(scene)
    with ThreadPoolExecutor() as pool:
        strands = havoc.begin(pool)
        try:
            while True:
                havoc.run = run = start_run(scene, review=chance.random() < 0.5)
                code = progress.follow(run)
                if not run.was_killed:
                    scene.happened(f"`run` ended with exit {code}", " ".join(run.output[:300].split()))
                    assert code != _BAD_INPUT, run.output
                    if code in _FINISHED and not _has_stopped_early(run):
                        break
                if scene.is_out_of_time:
                    scene.drop_tickets_not_begun()
                    break
        finally:
            havoc.end()
    for strand in strands:
        strand.result()


def _has_stopped_early(run):
    """Whether it has left tickets that could start, as it does after three in a row that need someone."""
    return any("in a row" in result["detail"] for result in json.loads(run.output))


def run_in_peace(scene, progress):
    run = start_run(scene, review=True)
    progress.follow(run)
    return {result["ticket"]: result for result in json.loads(run.output)}


def close_what_needs_someone(scene, results):
    for ticket in scene.tickets:
        result = results[ticket.name]
        if result["outcome"] != "needs-you":
            continue
        if not ticket.is_hopeless:
            print(f"{ticket.name} needs someone, though its agent was willing: {result['detail']}")
        for name in (ticket.id, f"reviewer-{ticket.name.lower()}"):
            if name in scene.home.markers():
                Command(scene, "close", "--force", name).finish()


def use_the_host_once_more(scene):
    """It has to work still. A `send` also clears what those that were given up had pushed there."""
    home = scene.home
    home.run("send", home.ticket("LAST-1"), "--host", "box", "--wait", code=5)  # Its agent commits nothing.
    home.run("close", "builder-last-1")


def print_counts(scene, results):
    outcomes = Counter(result["outcome"] for result in results.values())
    far = str(scene.box.world.root)
    on_the_host = [one for one in scene.mind.heard.values() if any(far in folder for folder in one.folders)]
    counts = {
        **{f"tickets {outcome}": count for outcome, count in outcomes.items()},
        "tickets whose agent never mends its bug": sum(ticket.is_hopeless for ticket in scene.tickets),
        "tickets built on the host": len(on_the_host),
        "reviews": scene.mind.reviews.total(),
        "marks written": len(judges.written(scene)),
        "tips of the target": len(judges.tips(scene)),
        "seconds": round(scene.seconds),
    }
    print(scene.tally, *(f"{count:6} {what}" for what, count in counts.items()), sep="\n", flush=True)


def judge(scene, results):
    """Return whether every promise was kept."""
    is_clean = True
    for one in judges.JUDGES:
        breaches = list(one(scene, results))
        print(f"{one.__name__.replace('_', ' ')}: {f'BROKEN {len(breaches)} times' if breaches else 'kept'}")
        for breach in breaches[:_MOST_BREACHES_SHOWN]:
            print(f"  {breach}", flush=True)
        is_clean = is_clean and not breaches
    return is_clean


def keep_files(scene, folder):
    def sockets_and_pipes(parent, names):
        return [name for name in names if Path(parent, name).is_socket() or Path(parent, name).is_fifo()]

    for name, world in zip(("home", "box"), scene.worlds, strict=True):
        world.reboot()
        shutil.copytree(world.root, Path(folder, name), symlinks=True, ignore=sockets_and_pipes)


def soak(options):
    """Return whether any promise was broken."""
    with Scene(options) as scene:
        scene.build()
        print(f"{options.count} tickets, seed {options.seed}; the log is {scene.log}", flush=True)
        if options.keep:
            scene.callback(keep_files, scene, options.keep)
        progress = Progress(scene)
        run_under_faults(scene, progress)
        results = run_in_peace(scene, progress)
        close_what_needs_someone(scene, results)
        use_the_host_once_more(scene)
        print_counts(scene, results)
        is_clean = judge(scene, results)
        if is_clean and options.sabotage:
            is_clean = sabotage.every_judge_notices(scene, results)
    return not is_clean
