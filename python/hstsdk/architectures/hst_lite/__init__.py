"""hst-lite, the default architecture: a floor classifier and a reference point classifier."""

from hstsdk.architectures.hst_lite.architecture import HST_LITE, create_hst_lite, restore_hst_lite

__all__ = ["HST_LITE", "create_hst_lite", "restore_hst_lite"]
