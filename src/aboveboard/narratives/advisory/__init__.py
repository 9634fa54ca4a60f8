"""A score from the text as a whole, on top of the card's. It has no reason to give, so it may only refer a case."""
