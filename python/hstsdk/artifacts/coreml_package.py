"""An .mlpackage: a directory whose graph and weights share one checksum."""

from collections.abc import Mapping
from pathlib import Path

from hstsdk.artifacts.embedded_manifest import embed_checksum, read_embedded_manifest
from hstsdk.artifacts.manifest import Manifest
from hstsdk.errors import ModelError, translate_os_errors

PACKAGE_SUFFIX = ".mlpackage"
GRAPH_PATH = Path("Data/com.apple.CoreML/model.mlmodel")
WEIGHTS_PATH = Path("Data/com.apple.CoreML/weights/weight.bin")
_INDEX_PATH = Path("Manifest.json")  # Xcode rewrites Apple's index, so it has no checksum.


def is_coreml_package(path: Path) -> bool:
    """Return whether `path` has a package's layout. A model directory may have any name."""
    return (path / GRAPH_PATH.parent).is_dir()


def read_package(package: Path) -> dict[Path, bytes]:
    """Return the content of each file of `package`, by relative path."""
    files = {}
    for name in (_INDEX_PATH, GRAPH_PATH, WEIGHTS_PATH):
        with translate_os_errors(ModelError, package / name):
            if not (package / name).exists():
                raise ModelError(f"{package}: not an hstsdk model, or truncated (no {name} in it)")
            files[name] = (package / name).read_bytes()
    return files


def embed_package_checksum(files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """Return `files` with the checksum of the graph and weights written into the graph."""
    graph = files[GRAPH_PATH]
    return {**files, GRAPH_PATH: embed_checksum(graph + files[WEIGHTS_PATH])[: len(graph)]}


def read_package_manifest(package: Path) -> Manifest:
    """Verify the checksum of `package` and return its manifest."""
    files = read_package(package)
    return read_embedded_manifest(files[GRAPH_PATH] + files[WEIGHTS_PATH], package)
