"""A reader on a local decoder: untrained, with an adapter, or fine-tuned."""
