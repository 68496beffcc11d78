"""What a tuner can change, each as a small transformation of the program."""
