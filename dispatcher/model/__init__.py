"""Plain data that every layer shares. It imports nothing of ours."""
