"""A dispatch from its plan to its teardown: the steps that the commands share."""
