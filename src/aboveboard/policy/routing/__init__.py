"""From a reader's probabilities to a route for each item: close, review or escalate."""
