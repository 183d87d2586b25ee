"""The tracker's filter, as a torch graph."""
