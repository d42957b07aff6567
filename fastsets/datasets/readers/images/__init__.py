"""Image files: ``files`` recognises and opens them, and ``reader`` makes arrays of them."""
