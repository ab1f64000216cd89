"""Runs: starting, checkpointing, resuming and abandoning an `evolve`."""
