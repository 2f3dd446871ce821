"""The values of `status` that a job acts on. Any other is a row's own reason for having no score."""

OK = "ok"
PENDING = "pending"
# These may end by themselves, and so are tried again without --retry-failed.
TRANSIENT = frozenset({"paper_missing", "paper_unreadable", "input_changed", "server_error"})
# Many of these in a row point to the model or the server, and not to the rows.
MALFUNCTIONS = frozenset({"crashed", "error", "server_error"})
