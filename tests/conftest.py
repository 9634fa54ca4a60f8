import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Commands under test must not find a developer's own state.
os.environ.pop("ABOVEBOARD_HOME", None)
