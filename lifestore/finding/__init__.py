"""What a state holds: copies of a pattern, components, and another state moved. All of it works on planes."""
