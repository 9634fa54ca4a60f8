"""Finding inputs and pairs that stand in for a protected group."""
