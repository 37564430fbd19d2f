"""Reading back what dispatches were told, did and cost, and keeping that after `close`."""
