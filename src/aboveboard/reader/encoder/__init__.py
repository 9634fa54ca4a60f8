"""An encoder with one head for each question: every answer from one pass, on any machine."""
