"""A penalised convex fit of the tables themselves, under the declared directions."""
