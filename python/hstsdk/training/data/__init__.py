"""Batch sampling, augmentation and synthesis on the training device."""
