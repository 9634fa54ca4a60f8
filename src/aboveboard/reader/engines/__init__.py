"""A serving engine as a back end."""
