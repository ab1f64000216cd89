"""The bundle: choosing what goes in, its bytes, and checking what comes out."""
