"""A card written for another engine: one SQL query, a PMML document or a workbook."""
