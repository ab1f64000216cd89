"""Compiled HashLife. It reaches stored edges through `edges.EdgeSource`, and does no I/O."""
