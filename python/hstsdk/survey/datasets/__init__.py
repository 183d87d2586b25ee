"""The built-in surveys."""
