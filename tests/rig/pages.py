"""Runs the `console` examples of a docs page: each `$ ` line, and the output shown below it."""

import re
import subprocess
import textwrap

from rig.world import CHECKOUT


def page(name):
    return (CHECKOUT / name).read_text()


def blocks(text, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```$", text, re.S | re.M)
    return [textwrap.dedent(block) for block in found]


def examples(text):
    """(command, exit code, lines shown); a comment in the page, `<!-- so -->`, comes as a plain string."""
    for event, block in re.findall(r"^<!-- (.*?) -->$|^```console\n(.*?)^```$", text, re.S | re.M):
        if event:
            yield event
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *shown = example.replace("\\\n", "").splitlines()
            code = re.search(r"# exit (\d+)$", command)
            yield command, int(code[1]) if code else 0, shown


def play(world, text, on_event=None):
    """The lines shown must come in that order, among any others. `…` stands for anything."""
    for example in examples(text):
        if isinstance(example, str):
            on_event(example)
            continue
        command, code, shown = example
        merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        ran = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command], cwd=world.repo, env=world.env, text=True, **merged
        )
        print(f"$ {command}\n{ran.stdout}", end="")
        assert ran.returncode == code
        printed = iter(ran.stdout.splitlines())
        for line in shown:
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert any(re.fullmatch(pattern, found) for found in printed), f"not printed: {line}"
