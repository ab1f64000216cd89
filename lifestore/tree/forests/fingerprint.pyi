"""Nothing here is for Python: `resample` uses it through fingerprint.pxd."""
