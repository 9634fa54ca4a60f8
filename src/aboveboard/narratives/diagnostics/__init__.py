"""Views of what a model made of one text. They are for validators, and are never reasons."""
