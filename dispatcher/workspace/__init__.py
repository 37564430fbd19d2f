"""Worktrees: making them, telling what an agent changed there, and saving its work before they go."""
