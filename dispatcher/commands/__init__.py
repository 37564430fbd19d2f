"""One file for each verb, as the Python API has it. None imports another."""
