"""Briefs of the sizes that are measured."""

import yaml

ID = "builder-t-1"
_LINE = "Retry a failed upload three times, then report the last error of the three.\n"
SPECS = {"small": _LINE.strip(), "large (180 KB)": (_LINE * (180_000 // len(_LINE))).strip()}


def fleet_file(world, tickets, name="fleet.yaml"):
    briefs = [yaml.safe_load(world.ticket(ticket).read_text()) for ticket in tickets]
    return world.write(world.root / name, yaml.safe_dump({"briefs": briefs}))
