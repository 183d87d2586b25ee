"""The four models of the HST paper."""
