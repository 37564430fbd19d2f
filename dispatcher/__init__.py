"""Hand tickets to coding agents in tmux: checked, delivered once, watched."""

__version__ = "0.1.0"
