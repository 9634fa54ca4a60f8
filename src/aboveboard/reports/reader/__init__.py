"""The report of a reader's evaluation."""
