"""The other side of a transfer: a store, a bundle, or a bucket in a folder, on S3 or behind HTTP."""
