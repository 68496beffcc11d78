"""What users hold and call. The public names are those that `swimlane` exports."""
