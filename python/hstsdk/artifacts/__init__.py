"""Models on disk. No torch."""
