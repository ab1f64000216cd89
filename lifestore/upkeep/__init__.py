"""Looking after a store: gc, fsck, repair and statistics."""
