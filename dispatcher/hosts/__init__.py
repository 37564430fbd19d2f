"""Home's side of a dispatch on another machine. `dispatcher.guests` is the host's side.

`ssh` runs this same tool there, once for each request, and the answer is copied into home's own ledger.
So `wait`, `log`, `land` and `run` read a dispatch on a host as they read any other.
"""
