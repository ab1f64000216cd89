"""Searching seeded soups."""
