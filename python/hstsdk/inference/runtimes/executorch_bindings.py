"""Loads ExecuTorch's Python extension without torch, and without configuring it for the host.

The extension imports torch for its outputs unless an environment variable says otherwise. It reads
that variable once, so setting it would change the output type for a host program that imports
ExecuTorch later. A second copy of the extension has its own setting and shares the runtime.

The private names used here are those of the pinned executorch release.
"""

import ctypes
import logging
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from importlib import import_module
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import find_spec, module_from_spec
from io import StringIO
from typing import Any

_logger = logging.getLogger(__name__)
_EXTENSION = "executorch.extension.pybindings._C"
_OUTPUT_VARIABLE, _OUTPUT_WITHOUT_TORCH = "EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT", "executorch"
# NoThreadPoolGuard::set_enabled(bool), which is thread-local and has no Python binding.
_THREAD_POOL_GUARD = "_ZN10executorch9extension10threadpool17NoThreadPoolGuard11set_enabledEb"
# get_pal_impl(), which returns the platform hooks of runtime/platform/platform.h.
_GET_PLATFORM_HOOKS, _PLATFORM_HOOK_COUNT = "_ZN10executorch7runtime12get_pal_implEv", 8


def _load_extension() -> tuple[Any, ctypes.CDLL]:
    """Return the extension module, and a handle for the symbols of the runtime."""
    if sys.platform == "linux" and _EXTENSION not in sys.modules:
        try:
            return _load_private_copy()
        except (ImportError, OSError) as cause:  # The temporary directory is full or noexec.
            _logger.info("Using the shared ExecuTorch extension, with torch: %s", cause)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        import_module("executorch.extension.pybindings.portable_lib")
    extension = sys.modules[_EXTENSION]
    return extension, ctypes.CDLL(extension.__file__)


def _load_private_copy() -> tuple[Any, ctypes.CDLL]:
    spec = find_spec(_EXTENSION)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(_EXTENSION)
    # Loads the runtime's libraries, which the copy cannot find from its directory.
    library = ctypes.CDLL(spec.origin)
    with (
        tempfile.TemporaryDirectory() as directory,
        _preserve_log_handler(library),
        _set_variable(_OUTPUT_VARIABLE, _OUTPUT_WITHOUT_TORCH),
    ):
        loader = ExtensionFileLoader(f"{__name__}._C", shutil.copy(spec.origin, directory))
        extension = module_from_spec(ModuleSpec(loader.name, loader, origin=loader.path))
        loader.exec_module(extension)
    return extension, library


@contextmanager
def _preserve_log_handler(library: ctypes.CDLL) -> Iterator[None]:
    """Undo the copy's handler registration, which would drop details from the host's errors."""
    get_hooks = library[_GET_PLATFORM_HOOKS]
    get_hooks.restype = ctypes.POINTER(ctypes.c_void_p * _PLATFORM_HOOK_COUNT)
    hooks = get_hooks().contents
    original_hooks = hooks[:]
    try:
        with redirect_stderr(StringIO()):  # The second registration is logged.
            yield
    finally:
        hooks[:] = original_hooks


@contextmanager
def _set_variable(name: str, value: str) -> Iterator[None]:
    previous = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if previous is None:
            del os.environ[name]
        else:
            os.environ[name] = previous


extension, _library = _load_extension()
uses_torch: bool = extension._tensor_output != _OUTPUT_WITHOUT_TORCH


@contextmanager
def disable_thread_pool() -> Iterator[None]:
    """Make methods loaded in the block single-threaded, without changing the host's pool."""
    set_guard = getattr(_library, _THREAD_POOL_GUARD, lambda _: None)  # Windows has another name.
    set_guard(True)
    try:
        yield
    finally:
        set_guard(False)
