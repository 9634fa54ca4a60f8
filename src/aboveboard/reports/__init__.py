"""Render reports. Nothing is computed here."""
