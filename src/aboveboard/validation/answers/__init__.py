"""Measures of answers to typed questions: against labels, and between labellers."""
