"""What runs inside an agent, before each of its tool calls."""
