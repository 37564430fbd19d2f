"""Captures of the real agent CLIs' screens and records, for the tests in tests/unit/runtimes."""
