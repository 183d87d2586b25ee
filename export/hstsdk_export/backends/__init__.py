"""One converter per export target, each imported on demand."""
