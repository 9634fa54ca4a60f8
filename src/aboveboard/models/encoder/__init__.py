"""Text in, vectors out: the one place where the product runs an encoder."""
