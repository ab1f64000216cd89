"""The `lifestore` command line, built on the public API alone."""
