from .forest import Forest

def outline(forest: Forest, id: int, level: int) -> tuple[int, int, int, int, int]:
    """The population of a node that is not empty, and its cells' bounds counted from its top left."""

def size_of(forest: Forest, id: int, level: int) -> tuple[int, int]: ...
