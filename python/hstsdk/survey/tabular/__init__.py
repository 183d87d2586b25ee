"""Column identification and cell parsing for wide and long tables."""
