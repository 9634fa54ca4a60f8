"""From applications to recorded decisions."""
