"""Surveys: the in-memory dataset, and its readers and writer. No torch."""
