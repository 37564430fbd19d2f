"""The benchmark. Each section is a module whose `measure(options)` yields the rows of a table."""
