"""Measure proxies, disparities and alternatives."""
