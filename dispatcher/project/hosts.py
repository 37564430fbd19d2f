"""The config's `hosts`."""

from dispatcher.model.hosts import DEFAULT_SLOTS, LOCAL_HOST, Host
from dispatcher.project.section import Section
from dispatcher.reading.names import quoted

_KEYS = ("ssh", "path", "slots", "command")
_EXAMPLE = "{ssh: me@buildbox, path: ~/shop}"


def read_hosts(section: Section) -> dict[str, Host]:
    """Return the hosts by name. `local` is among them if it is given its slots."""
    hosts = {}
    for name, settings in section.named("hosts", _KEYS):
        slots = settings.number("slots", least=1) or DEFAULT_SLOTS
        if name == LOCAL_HOST:
            if any(key in settings for key in _KEYS if key != "slots"):
                raise settings.error("", f"`{name}` is this machine, and takes only `slots`; rename the host")
            hosts[name] = Host(name, ssh="", path="", slots=slots)
        else:
            hosts[name] = Host(
                name, _destination(name, settings), _path(name, settings), slots, settings.text("command")
            )
    return hosts


def _destination(name: str, settings: Section) -> str:
    destination = settings.text("ssh")
    if not destination:
        raise settings.error("ssh", f"the host {name} needs `ssh`, as in {_EXAMPLE}")
    if destination.startswith("-") or len(destination.split()) > 1 or not destination.isprintable():
        problem = f"`ssh` is {quoted(destination)}"
        raise settings.error("ssh", f"{problem}; give only a destination, and put options in ~/.ssh/config")
    return destination


def _path(name: str, settings: Section) -> str:
    path = settings.text("path")
    if not path or path.startswith("-") or "\n" in path:
        raise settings.error("path", f"the host {name} needs the `path` of a clone there, as in {_EXAMPLE}")
    return path
