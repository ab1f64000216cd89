"""The store on disk. The only code that imports lmdb."""
