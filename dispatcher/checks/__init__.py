"""What a finished turn must show before it is called done."""
