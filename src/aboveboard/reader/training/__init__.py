"""Teaching a reader a pack from labelled items."""
