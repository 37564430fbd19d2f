"""Scripted agents on hosts, each behind an sshd and a 50 ms round trip. All share this machine's cores."""

import contextlib
import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
from rig.model import Hold
from rig.network import Network
from rig.world import COMMAND, World, until

from benchmark.timing import costs, finish, interleaved, judged, ms, ours, row, start

HOSTS = 8
IDLE_S = 5


@contextlib.contextmanager
def home_of(count):
    with World("scripted") as world, Network(world) as network:
        hosts = [network.add_host(f"box{number}") for number in range(count)]
        world.config(hosts={host.name: host.entry for host in hosts})
        yield world, hosts


def start_turns(world, hosts, count):
    world.model.script(*(holds := [Hold() for _ in range(count)]))

    def send(number):
        world.run("send", world.ticket(f"T-{number}"), "--host", hosts[number % len(hosts)].name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(count)))
    until(lambda: all(hold.reached.is_set() for hold in holds))
    return holds


def below_sshd(hosts):
    return [one for host in hosts for one in psutil.Process(host.sshd.pid).children(recursive=True)]


def cpu_of_ended_sessions(connections):
    return sum(
        times.children_user + times.children_system for times in map(psutil.Process.cpu_times, connections)
    )


def cpu_of_our_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def status(world, hosts):
    standing = below_sshd(hosts)
    connections = [process for process in standing if process.ppid() in {host.sshd.pid for host in hosts}]
    connections += [
        one for parent in connections for one in parent.children() if one.name().startswith("sshd")
    ]
    there, here = cpu_of_ended_sessions(connections), cpu_of_our_children()
    took = ours(world, "status")
    here = cpu_of_our_children() - here
    until(lambda: set(below_sshd(hosts)) <= set(standing))
    return {"took": took, "home": here, "host": (cpu_of_ended_sessions(connections) - there) / len(hosts)}


def cost_of_following(side, processes, last_word):
    """Return a row for the processes that stay while turns run: one for each host, on each side."""
    found = [process for process in processes if last_word in process.cmdline()]
    assert found, f"no process {side} follows a host"
    before = sum(sum(process.cpu_times()[:4]) for process in found)
    time.sleep(IDLE_S)
    share = (sum(sum(process.cpu_times()[:4]) for process in found) - before) / IDLE_S / len(found)
    memory = sum(process.memory_info().rss for process in found) / len(found)
    return row(f"following one host, {side}", f"{memory / 1e6:.1f} MB, {share:.2%} of a core")


def measure_status(options):
    with home_of(1) as one, home_of(min(HOSTS, options.live)) as many:
        world, hosts = many
        start_turns(*one, 1)
        start_turns(*many, options.live)
        took = interleaved(options.samples, {"one": partial(status, *one), "many": partial(status, *many)})
        assert [found["reachable"] for found in world.json("status")] == [True] * options.live
        what = f"`status` of {options.live} on {len(hosts)} hosts"
        yield costs(what, took["many", "took"], "of one on one", took["one", "took"], 2)
        yield costs("its CPU time at home", took["many", "home"], "of one", took["one", "home"])
        yield costs("its CPU time on each host", took["many", "host"], "of one", took["one", "host"])
        yield cost_of_following("at home", world.processes(), "dispatcher.hosts.follower")
        yield cost_of_following("on the host", below_sshd(hosts), "guest")


def turn_end(world, dispatch_id):
    world.model.script(hold := Hold())
    world.run("say", dispatch_id, "Go on.")
    until(hold.reached.is_set)
    request = world.model.requests[-1]
    waiting = start(world, COMMAND, "wait", dispatch_id)
    # Of a random length, so that the reply falls anywhere between two of a waiter's looks.
    time.sleep(random.uniform(2, 2.5))
    assert waiting.poll() is None, "`wait` returned before the reply"
    hold.release()
    return finish(waiting) - request.answered_at


def measure_turn_end(options):
    with home_of(1) as (world, (host,)):
        here = world.json("send", world.ticket("T-1"), "--wait")["id"]
        there = world.json("send", world.ticket("T-2"), "--wait", "--host", host.name)["id"]
        took = interleaved(options.samples, {one: partial(turn_end, world, one) for one in (here, there)})
    later = took[there] - took[here]
    what = "model's reply on a host → `wait` has returned"
    yield row(
        what,
        ms(took[there]),
        f"local: {ms(took[here])}",
        f"{ms(later)} later",
        *judged(later, 0.3, unit=" s"),
    )


def measure(options):
    yield from measure_turn_end(options)
    yield from measure_status(options)
