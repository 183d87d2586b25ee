"""The hstsdk command."""
