"""Quantizes a model directory into one int8 file for a phone or a server."""

from hstsdk_export.pipeline import ExportResult, export

__all__ = ["ExportResult", "export"]
