"""One module per agent CLI, each with an `AGENT`."""

import importlib
import pkgutil

AGENTS = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").AGENT
    for module in pkgutil.iter_modules(__path__)
    if module.name != "base"
}
