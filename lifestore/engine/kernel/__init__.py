"""The bit-parallel kernels that all steppers share, and the compiler of rules for them."""
