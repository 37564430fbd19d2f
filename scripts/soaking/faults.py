"""What goes wrong. Each fault takes a story and a `send` or `say`, runs it, and returns its answer."""

import contextlib
import os
import shlex
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from rig.world import until

from soaking.user import Kill

SLOW_WORD = "take-your-time"
_IMPATIENT = ("--receipt-timeout", 0.5)
# tmux, but a paste of Enter alone vanishes.
_LOSSY_TMUX = """\
#!/bin/sh
case "$*" in *load-buffer*) ;; *) exec {tmux} "$@" ;; esac
text=$(cat)
[ "$text" = "$(printf '\\r')" ] || printf %s "$text" | {tmux} "$@"
"""


def prepare(world):
    lossy = _LOSSY_TMUX.format(tmux=shlex.quote(shutil.which("tmux")))
    world.write(world.root / "lossy/tmux", lossy).chmod(0o755)
    slow = {"type": "command", "command": f"if grep -q {SLOW_WORD}; then sleep 2; fi"}
    world.agent.settings(world, hooks={"UserPromptSubmit": [{"hooks": [slow]}]})
    world.window(["cat"], world.repo)  # Keeps the server up between agents.


def at_once(story, command):
    with ThreadPoolExecutor() as pool:
        racers = [pool.submit(story.user.run, *command) for _ in range(story.chance.randint(2, 4))]
    return [racer.result() for racer in racers]


def kill_watcher(story, number):
    for watcher in story.watchers():
        with contextlib.suppress(psutil.Error):
            watcher.send_signal(number)
            story.happened(f"{number.name} of the watcher")


@contextlib.contextmanager
def meanwhile(delay, action):
    timer = threading.Timer(delay, action)
    timer.start()
    try:
        yield
    finally:
        timer.join()


def no_fault(story, command):
    return story.user.run(*command)


def killed(story, command):
    return story.user.run(*command, kill=Kill.drawn(story.chance))


def killed_twice(story, command):
    answer = killed(story, command)
    return killed(story, command) if answer.code is None else answer


def watcher_killed_early(story, command):
    delay = story.chance.uniform(0.5, 1.2) * story.tally.usual(command[0])
    with meanwhile(delay, lambda: kill_watcher(story, signal.SIGKILL)):
        return story.user.run(*command)


def racing_senders(story, command):
    answers = at_once(story, command)
    if command[0] == "send":
        assert sum(answer.code in (0, 4) for answer in answers) <= 1, "two senders won one claim"
    return min(answers, key=lambda answer: (answer.code == 1, answer.code))


def lost_enter(story, command):
    lossy = {"PATH": os.pathsep.join([str(story.world.root / "lossy"), story.world.env["PATH"]])}
    answer = story.user.run(*command, *_IMPATIENT, "--when-ready", 30, env=lossy)
    assert answer.code == 4, "with its Enter lost, the turn was not stalled"
    return answer


def _stalled(story, command):
    """With the text in the composer, by either way there is."""
    if story.chance.random() < 0.5:
        return lost_enter(story, command)
    answer = story.user.run(*command, "--no-submit", "--when-ready", 30)
    assert answer.code == 4, "--no-submit did not stall"
    return answer


def cleared_composer(story, command):
    answer = _stalled(story, command)
    pane = answer.value["pane"]
    # While that hint shows, a person knows that Ctrl-C would quit.
    until(lambda: "again to exit" not in story.world.screen(pane))
    before = story.world.screen(pane)
    story.world.press(pane, "C-c")
    until(lambda: story.world.screen(pane) != before)
    return answer


def person_presses_enter(story, command):
    pane = _stalled(story, command).value["pane"]
    delay = story.chance.uniform(0, 1) * story.tally.usual("resubmit")
    with meanwhile(delay, lambda: story.world.press(pane, "Enter")):
        return story.user.run("resubmit", story.id)


def racing_resubmits(story, command):
    story.chance.choice((_stalled, cleared_composer))(story, command)
    return max(at_once(story, ("resubmit", story.id)), key=lambda answer: answer.code)


def pane_killed_while_stalled(story, command):
    _stalled(story, command)
    return story.kill_pane_and_resume()


def slow_prompt_hook(story, command):
    """The story puts `SLOW_WORD` in the text: for 2 s the composer is empty, and so is the record."""
    return story.user.run(*command, *_IMPATIENT)


def frozen_agent(story, command):
    """It stops reading at some moment of the command, and wakes seconds later."""
    (agent,) = psutil.Process(
        int(story.world.tmux("display", "-p", "-t", story.pane, "#{pane_pid}"))
    ).children()
    lasts = story.chance.uniform(1, 5)

    def thaw():
        with contextlib.suppress(psutil.NoSuchProcess):  # Its story may have ended by now.
            agent.resume()

    def freeze():
        agent.suspend()
        threading.Timer(lasts, thaw).start()

    with meanwhile(story.chance.uniform(0.4, 1) * story.tally.usual("say"), freeze):
        answer = story.user.run(*command, *_IMPATIENT)
    if answer.code == 3:
        time.sleep(lasts)
    return answer


ON_ANY_PANE = (
    *(no_fault, killed, killed, killed, killed, killed_twice, watcher_killed_early, racing_senders),
    *(lost_enter, cleared_composer, person_presses_enter, racing_resubmits),
    *(pane_killed_while_stalled, slow_prompt_hook),
)
# tmux wakes a pane's own process when it stops, so only an agent under a shell can be frozen.
UNDER_A_SHELL = (*ON_ANY_PANE, frozen_agent, frozen_agent)
