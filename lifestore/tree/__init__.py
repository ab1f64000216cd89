"""Tiles, nodes and roots: counting, comparing and combining them. No I/O."""
