"""The run folder: its record, results and lease, its readers and its one writer."""
