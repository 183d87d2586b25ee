"""Value types and rules. Importing them loads only NumPy."""
