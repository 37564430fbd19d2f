"""Taking samples, and turning them into rows."""

import subprocess
import time
from collections import defaultdict
from statistics import median

from rig.world import COMMAND


def start(world, *argv):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*map(str, argv)], cwd=world.repo, env=world.env, text=True, **pipes)


def finish(process, code=0, stdin=""):
    """When it ended. It has no timeout, since Python would then poll, and blur that moment."""
    out, err = process.communicate(stdin)
    ended = time.monotonic()
    assert process.returncode == code, f"{process.args[:4]}: exit {process.returncode}\n{out}\n{err}"
    return ended


def timed(world, *argv, **expected):
    started = time.monotonic()
    return finish(start(world, *argv), **expected) - started


def ours(world, *args, **expected):
    return timed(world, COMMAND, *args, **expected)


def interleaved(rounds, cases, warm_up=True):
    """The median of each case, taken in turns so that all meet the same load.

    A case returns seconds, or several named ones, which come back under (case, name).
    """
    samples, order = defaultdict(list), [*cases]
    for number in range(-warm_up, rounds):
        for case in order:
            took = cases[case]()
            named = {(case, name): took[name] for name in took} if isinstance(took, dict) else {case: took}
            for key, seconds in named.items() if number >= 0 else ():
                samples[key].append(seconds)
        order = [*order[1:], order[0]]
    return {key: median(values) for key, values in samples.items()}


def ms(seconds):
    return f"{seconds * 1000:,.{int(abs(seconds) < 0.1)}f} ms"


def row(what, figure, reference="", ratio="", target="", verdict=""):
    return {"what": what, "ours": figure, "against": reference, "ratio": ratio, "target": target, "": verdict}


def judged(value, must, aim=None, unit="x", at_least=False):
    """A row's target and verdict."""
    if must is None:
        return "", ""

    def meets(bound):
        return bound is not None and (value >= bound if at_least else value <= bound)

    target = f"{'≥' if at_least else '≤'} {must}{unit}" + (f", aim {aim}{unit}" if aim else "")
    return target, "aim met" if meets(aim) else "met" if meets(must) else "MISSED"


def costs(what, seconds, name, reference, must=None, aim=None):
    ratio = seconds / reference
    return row(what, ms(seconds), f"{name}: {ms(reference)}", f"{ratio:.2f}x", *judged(ratio, must, aim))


def beats(what, seconds, name, reference, must=None, aim=None):
    ratio = reference / seconds
    verdict = judged(ratio, must, aim, at_least=True)
    return row(what, ms(seconds), f"{name}: {ms(reference)}", f"{ratio:.1f}x as fast", *verdict)
