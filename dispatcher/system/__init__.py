"""The machine: git, tmux, processes and files."""
