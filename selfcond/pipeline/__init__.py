"""Running a task on Ray. No other package imports Ray."""
