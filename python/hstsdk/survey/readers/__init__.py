"""File discovery, archives, and one reader per file format."""
