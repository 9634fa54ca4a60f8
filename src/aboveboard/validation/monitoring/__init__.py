"""A released card against new applicants: drift, outcomes, and the alerts that they raise."""
