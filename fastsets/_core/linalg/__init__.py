"""Linear algebra for compiled code, and the products and decompositions built on it."""
