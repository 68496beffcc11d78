"""Synthetic captures: a made-up decoder layer, run on a simulated scheduler. No figure here was measured."""
