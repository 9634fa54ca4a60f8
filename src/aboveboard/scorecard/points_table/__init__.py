"""A card as the table of points that people read, edit and bring from elsewhere."""
