"""Pictures of patterns and diffs, at a cost set by their pixels and not by the population."""

from .sketching import Sketch, sketch

__all__ = ["Sketch", "sketch"]
