"""What to change: candidates drawn from the recorded run, tried in the model and ranked."""
