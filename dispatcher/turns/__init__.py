"""Turns: delivering one, observing it, and watching it to its end."""
