"""Running a framework's generator in a child process, for both fronts."""
