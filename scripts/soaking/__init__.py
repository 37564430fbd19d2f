"""The soak: many dispatches, each under random faults, recovered as a user would."""
