"""Turn text into named, documented columns for the scorecard."""
