"""From a scan to an estimate. Only a model directory needs torch."""
