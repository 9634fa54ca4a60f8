"""Load an encoder or decoder pinned by hash, or call a serving engine."""
