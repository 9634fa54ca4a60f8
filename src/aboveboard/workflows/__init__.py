"""Each job from end to end. The commands and the Python API both call these."""
