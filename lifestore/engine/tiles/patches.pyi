"""Nothing here is for Python: other compiled modules use the patches through patches.pxd."""
