import argparse
import random
import signal
import sys

from soaking import dispatches
from soaking.loop import whole


def parse_options():
    parser = argparse.ArgumentParser("scripts/soak", description="Exits 1 if any promise was broken.")
    parser.add_argument("--count", type=int, help="how many dispatches (1000), or tickets with --loop (500)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="chooses the faults")
    parser.add_argument("--lanes", type=int, default=4, help="how many agents work at once (4)")
    parser.add_argument(
        "--first", type=int, default=1, help="the first dispatch's number, to repeat one alone"
    )
    loop = parser.add_argument_group("the whole loop")
    loop.add_argument("--loop", action="store_true", help="take a backlog through `run`, on two hosts")
    loop.add_argument("--claude", action="store_true", help="use real Claude Code, not the scripted agent")
    loop.add_argument("--partitions", action="store_true", help="lose packets too; needs Linux and root")
    loop.add_argument("--pace", type=float, default=1.5, help="the mean seconds between faults (1.5)")
    loop.add_argument("--minutes", type=float, help="after so long, drop the tickets that have not begun")
    loop.add_argument("--sabotage", action="store_true", help="at the end, show that each judge can fail")
    loop.add_argument("--keep", metavar="FOLDER", help="copy both machines' files there at the end")
    options = parser.parse_args()
    if options.count is None:
        options.count = 500 if options.loop else 1000
    if min(options.count, options.first, options.lanes) < 1 or options.pace <= 0:
        parser.error("--count, --first and --lanes take 1 or more, and --pace more than 0")
    if not options.loop and (options.partitions or options.minutes or options.sabotage or options.keep):
        parser.error("--partitions, --minutes, --sabotage and --keep need --loop")
    return options


def main():
    options = parse_options()
    # Started in the background, we would hand every command an ignored SIGINT. SIGTERM is to clean up too.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    return whole.soak(options) if options.loop else dispatches.soak(options)


sys.exit(main())
