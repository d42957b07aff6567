"""Users' own folders and files to a ``Dataset``; ``reading.read_dataset`` is the way in."""
