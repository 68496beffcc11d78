"""What a capture holds, whatever file it came from. Imports nothing else of swimlane."""
