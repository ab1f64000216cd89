"""Nothing here is for Python: other compiled modules use the tables through table.pxd."""
