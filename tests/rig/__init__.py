"""Real agent CLIs in a private tmux server, talking to a stub model on loopback."""
