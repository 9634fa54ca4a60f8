"""From a portfolio and a pile of articles to the passages that are worth reading."""
