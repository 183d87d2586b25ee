"""One runtime per model format, each imported on demand."""
