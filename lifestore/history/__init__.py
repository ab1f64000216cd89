"""Refs, revisions, commits and stored edges, and the timeline: "this history at generation N"."""
