"""Credit decisions that an examiner can check."""
