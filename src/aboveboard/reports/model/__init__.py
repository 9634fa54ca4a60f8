"""The report that `train` writes: its facts, and a module for each part that puts them into words."""
