"""Watching the news for a portfolio."""
