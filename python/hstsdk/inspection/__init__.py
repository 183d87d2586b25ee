"""Checks of a survey, summaries of a model, and drift detection."""
