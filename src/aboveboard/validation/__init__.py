"""Measure accuracy, calibration and drift."""
