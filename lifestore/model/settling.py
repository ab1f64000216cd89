"""The schedule of a search for a settled state, which runs and analysis share."""

SETTLING_STEPS = 10**9
"""How far it looks when it is given no target."""
FIRST_SETTLING_TEST = 64
"""After that, tests come at doubling distances."""
