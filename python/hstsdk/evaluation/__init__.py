"""Error metrics of a model on labelled scans."""
