"""What `demo` plays with: a practice agent, and a repository of its own."""
