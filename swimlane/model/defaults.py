"""Defaults that the command line and the API share."""

PERFETTO_UI = "https://ui.perfetto.dev"
BATCH_FOLDER = "swimlane_batch"
