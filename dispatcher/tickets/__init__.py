"""Reading tickets as people keep them."""
