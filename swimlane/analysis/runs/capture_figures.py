"""The former name of `Analysis`."""

from swimlane.analysis.analysis import Analysis

CaptureFigures = Analysis
