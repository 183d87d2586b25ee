"""The manifest and checksum inside an exported file.

Both are read from the raw bytes, because a runtime may crash on a corrupt file, or misread it.
"""

import json
import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from hstsdk.artifacts.manifest import (
    BLANK_SHA256,
    Manifest,
    check_format_version,
    check_sha256,
    parse_manifest,
)
from hstsdk.errors import ModelError

MANIFEST_KEY = "hstsdk_manifest"
"""The constant method of a .pte, and the metadata key of other exports, that has the manifest."""

_HEADER = re.compile(
    rb'\{"format": ?"hstsdk", ?"format_version": ?(?P<version>\d{1,9})'
    rb'(?:,"sha256":"(?P<digest>[0-9a-f]{64})")?'
)


def serialize_for_embedding(manifest: Manifest) -> str:
    """Return `manifest` as JSON with a blank checksum, which `embed_checksum` fills in."""
    return replace(manifest, sha256=BLANK_SHA256).to_json().decode()


def embed_checksum(content: bytes) -> bytes:
    """Return `content` with its SHA-256 written into its manifest."""
    if (header := _HEADER.search(content)) is None:
        raise ModelError("the exporter wrote a file without its manifest")
    return _replace_digest(content, header, sha256(content).hexdigest())


def contains_manifest(content: bytes) -> bool:
    """Return whether `content` is an hstsdk export, intact or not."""
    return _HEADER.search(content) is not None


def read_embedded_manifest(content: bytes, source: Path) -> Manifest:
    """Verify the checksum of `content` and return its manifest. Errors name `source`."""
    if not content:
        raise ModelError(f"{source}: the file is empty")
    if (header := _HEADER.search(content)) is None:
        raise ModelError(f"{source}: not an hstsdk model, or truncated (no manifest found)")
    check_format_version(int(header["version"]), source)
    digest = sha256(_replace_digest(content, header, BLANK_SHA256)).hexdigest()
    check_sha256((header["digest"] or b"").decode(), digest, source)
    text = content[header.start() :].decode(errors="replace")
    return parse_manifest(text[: json.JSONDecoder().raw_decode(text)[1]], source)


def _replace_digest(content: bytes, header: re.Match[bytes], digest: str) -> bytes:
    return content[: header.start("digest")] + digest.encode() + content[header.end("digest") :]
