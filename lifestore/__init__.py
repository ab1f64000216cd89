"""Git for Game of Life evolutions."""
