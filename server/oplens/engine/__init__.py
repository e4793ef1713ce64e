"""The parts of the analysis that every dialect shares. They name no dialect."""
