"""Gathers what a model's report says, and judges which of it is a finding."""
