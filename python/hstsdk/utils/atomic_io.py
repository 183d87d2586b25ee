"""Atomic replacement of a file or a directory."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

TEMPORARY_PATTERN = ".hstsdk-*.partial"
_RENAME_EXCHANGE, _AT_FDCWD = 2, -100  # RENAME_SWAP on macOS has the same value.


@contextmanager
def stage_file(path: Path, content: bytes) -> Iterator[Path]:
    """Yield a temporary file with `content`. It replaces `path` unless the block raises."""
    temporary_path = _make_temporary_path(path)
    try:
        with temporary_path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content` in one step."""
    with stage_file(path, content):
        pass


@contextmanager
def stage_directory(path: Path, files: Mapping[Path, bytes]) -> Iterator[Path]:
    """Yield a temporary directory with `files`. It replaces `path` unless the block raises."""
    temporary_path = _make_temporary_path(path)
    staged, backup = temporary_path / "new" / path.name, temporary_path / path.name
    try:
        for name, content in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(staged / name, content)
        yield staged
        with lock_directory(path.parent):
            if path.exists():
                if _swap_directories(staged, path):
                    return
                path.rename(backup)
            staged.rename(path)
    finally:
        if backup.exists() and not path.exists():
            backup.rename(path)
        shutil.rmtree(temporary_path, ignore_errors=True)


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Hold an exclusive lock on `directory`. Unlike filelock, this creates no file in it."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY)
    try:
        with suppress(OSError):  # Network file systems cannot lock a directory.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _swap_directories(first: Path, second: Path) -> bool:
    """Exchange two directories atomically. Return False if the file system cannot."""
    import ctypes

    libc, source, target = ctypes.CDLL(None), bytes(first), bytes(second)
    if hasattr(libc, "renamex_np"):
        return not libc.renamex_np(source, target, _RENAME_EXCHANGE)
    arguments = _AT_FDCWD, source, _AT_FDCWD, target, _RENAME_EXCHANGE
    return hasattr(libc, "renameat2") and not libc.renameat2(*arguments)


def _make_temporary_path(path: Path) -> Path:
    return path.with_name(TEMPORARY_PATTERN.replace("*", uuid.uuid4().hex))
