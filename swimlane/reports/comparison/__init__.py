"""What `swimlane compare` says: its pages, its JSON, and the words of its gate."""
