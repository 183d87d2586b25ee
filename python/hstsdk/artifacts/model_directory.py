"""A trained model on disk: manifest.json, and a weights file named after its checksum.

New weights never overwrite old ones, so replacing the manifest switches the model atomically.
"""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from hstsdk.artifacts.coreml_package import is_coreml_package
from hstsdk.artifacts.manifest import Manifest, check_sha256, parse_manifest
from hstsdk.errors import ModelError, translate_os_errors
from hstsdk.utils.atomic_io import TEMPORARY_PATTERN, lock_directory, stage_file, write_atomically

_MANIFEST_NAME = "manifest.json"
_MANIFEST_CHECKSUM_KEY = "manifest_sha256"
_WEIGHTS_PATTERN = f"weights-{'[0-9a-f]' * 16}.safetensors"


def read_model_directory(directory: Path) -> tuple[Manifest, bytes]:
    """Verify both checksums in `directory`, and return its manifest and safetensors."""
    manifest, text = _read_manifest(directory)
    path = _get_weights_path(directory, manifest)
    with translate_os_errors(ModelError, path):
        weights = path.read_bytes()
    check_sha256(manifest.sha256, sha256(weights).hexdigest(), path)
    header = json.loads(weights[8 : 8 + int.from_bytes(weights[:8], "little")])
    # Some stored models have no manifest checksum.
    if expected := header.get("__metadata__", {}).get(_MANIFEST_CHECKSUM_KEY):
        check_sha256(expected, _compute_manifest_checksum(text), directory / _MANIFEST_NAME)
    return manifest, weights


def is_model_directory(directory: Path) -> bool:
    """Return whether `directory` has a manifest and weights, intact or not."""
    return (directory / _MANIFEST_NAME).is_file() and any(directory.glob(_WEIGHTS_PATTERN))


def check_output_directory(directory: Path) -> Manifest | None:
    """Return the manifest of the model in `directory`, if any. Raise if it has other content."""
    with translate_os_errors(ModelError, directory):
        ancestor = next(path for path in (directory, *directory.parents) if path.exists())
        if not ancestor.is_dir():
            raise ModelError(f"{ancestor}: is a file, so it cannot hold a model directory")
        if not os.access(ancestor, os.W_OK):
            raise ModelError(f"{ancestor}: no permission to write the model there")
        if not directory.exists() or all(map(_is_stale_file, directory.iterdir())):
            return None
    try:
        return _read_manifest(directory)[0]
    except ModelError as cause:
        raise ModelError(f"{cause}; it is unchanged, so choose another directory") from cause


def write_model_directory(
    directory: Path, manifest: Manifest, serialize_weights: Callable[[dict[str, str]], bytes]
) -> Manifest:
    """Store a model, and return `manifest` with its checksum. Other files in `directory` stay.

    `serialize_weights` returns safetensors with the metadata that it is given.
    """
    checksum = _compute_manifest_checksum(manifest.to_json())
    weights = serialize_weights({_MANIFEST_CHECKSUM_KEY: checksum})
    manifest = replace(manifest, sha256=sha256(weights).hexdigest())
    with translate_os_errors(ModelError, directory):
        directory.mkdir(parents=True, exist_ok=True)
        with lock_directory(directory):
            previous = check_output_directory(directory)
            # Both files are on disk before either is renamed, and the manifest is renamed last.
            with stage_file(directory / _MANIFEST_NAME, manifest.to_json()):
                write_atomically(_get_weights_path(directory, manifest), weights)
            if previous and previous.sha256 != manifest.sha256:
                _get_weights_path(directory, previous).unlink(missing_ok=True)
    return manifest


def _compute_manifest_checksum(text: bytes) -> str:
    """Hash the parsed JSON, so that reformatting the file does not invalidate it."""
    content = json.loads(text) | {"sha256": ""}
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _read_manifest(directory: Path) -> tuple[Manifest, bytes]:
    path = directory / _MANIFEST_NAME
    with translate_os_errors(ModelError, path):
        if not directory.exists():
            raise ModelError(f"{directory}: no such model; hstsdk train creates one")
        if not directory.is_dir() or is_coreml_package(directory):
            found = "an export" if directory.is_dir() else "a file"
            raise ModelError(f"{directory}: is {found}; expected the directory from hstsdk train")
        if not path.exists():
            raise ModelError(f"{directory}: not a model directory (no {_MANIFEST_NAME} in it)")
        text = path.read_bytes()
    return parse_manifest(text, path), text


def _get_weights_path(directory: Path, manifest: Manifest) -> Path:
    return directory / f"weights-{manifest.sha256[:16]}.safetensors"


def _is_stale_file(path: Path) -> bool:
    """Match what a first run leaves if it is killed before it writes the manifest."""
    return path.match(TEMPORARY_PATTERN) or path.match(_WEIGHTS_PATTERN)
