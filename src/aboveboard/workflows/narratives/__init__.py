"""Text in a model: its advisory score, the studies of it for the report, and views for validators."""
