"""Opens gzip and ZIP archives, with limits against decompression bombs."""

import gzip
import io
import zipfile
from typing import IO, Any

from hstsdk import limits
from hstsdk.errors import SurveyError

# The sparsest tables have a compression ratio of about 150, and a run of one byte 1,000.
_MAX_RATIO, _RATIO_EXEMPT_BYTES = 400, 8 * 2**20


def open_gzip(name: str, stream: IO[bytes]) -> io.BufferedReader:
    """Return the decompressed `stream`. Reading it raises `SurveyError` past a limit."""
    return io.BufferedReader(_BoundedGzipReader(name, stream))


def open_zip(name: str, content: bytes) -> zipfile.ZipFile:
    """Open `content` and verify its checksums, which the workbook reader does not."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_size(name, len(content), sum(member.file_size for member in archive.infolist()))
        _verify_members(archive)
    except (RuntimeError, ValueError) as cause:
        raise SurveyError(
            f"{name}: the ZIP archive is encrypted or corrupt, or its compression is unsupported"
        ) from cause
    return archive


def _verify_members(archive: zipfile.ZipFile) -> None:
    try:
        corrupt_member = archive.testzip()
    except Exception as cause:  # Each decompressor has its own type, and zstd is optional.
        if isinstance(cause, RuntimeError | ValueError | MemoryError):
            raise
        raise zipfile.BadZipFile(str(cause)) from cause
    if corrupt_member:
        raise zipfile.BadZipFile(f"in {corrupt_member}")


class _BoundedGzipReader(io.RawIOBase):
    """Counts bytes while reading, because gzip has no reliable size and may come from a pipe."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self._name, self._compressed = name, _CountingReader(stream)
        self._file = gzip.GzipFile(fileobj=self._compressed, mode="rb")
        self._byte_count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        self._byte_count += count
        _check_size(self._name, self._compressed.byte_count, self._byte_count)
        return count


class _CountingReader(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.byte_count = stream, 0

    def read(self, size: int = -1) -> bytes:
        content = self._stream.read(size)
        self.byte_count += len(content)
        return content


def _check_size(name: str, compressed_bytes: int, decompressed_bytes: int) -> None:
    if decompressed_bytes > limits.MAX_FILE_BYTES:
        raise SurveyError(
            f"{name}: decompresses to over {limits.MAX_FILE_BYTES >> 30} GiB, the limit"
        )
    if decompressed_bytes > max(_MAX_RATIO * compressed_bytes, _RATIO_EXEMPT_BYTES):
        raise SurveyError(
            f"{name}: decompresses to over {_MAX_RATIO} times its size, the limit; "
            "if it is a survey, extract it first"
        )
