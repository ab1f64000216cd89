"""fetch, pull, push and clone."""
