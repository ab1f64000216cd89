"""Trees as flat tables of interned nodes, of radix 2 or 3, and copying between them."""
