"""A recorded search for less discriminatory scorecards."""
