"""Whether two records are the same entity: field-by-field comparisons, and a small model that weighs them."""
