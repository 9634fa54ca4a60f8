"""Fit, certify, score, give reasons, export."""
