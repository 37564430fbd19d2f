"""`run`: a whole backlog, from its files to the target. It stores nothing of its own.

- `tickets`, `order` and `vetting` read the backlog, and gate it.
- `standing` works out where each ticket is, from the markers and the ledger. `care` says what a turn needs.
- `schedule` decides who gets an agent, and where. `roster` and `placement` tell it which hosts can take one.
- `loop` follows those decisions, and `actions` carries each step out, with `remedies` and `hosted`.
"""
