"""One turn: typing it, observing what comes of it, deciding its state, and recording that."""
