"""One module per verb, and beside them the steps that verbs share."""
