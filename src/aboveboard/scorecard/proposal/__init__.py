"""From a table of loans to a commented spec that a modeller only has to review."""
