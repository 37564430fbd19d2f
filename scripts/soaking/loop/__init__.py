"""The second mode: a backlog through `run` on two hosts, under random faults, judged from outside."""
