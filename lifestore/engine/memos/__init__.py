"""Using memos: which one to load and when, and when to save one. The files are behind `MemoSource`."""
