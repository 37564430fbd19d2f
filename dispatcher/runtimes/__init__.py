"""The agent CLIs. Each is a package, and is listed in `registry.py`."""
