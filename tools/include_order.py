"""Checks that each include follows the order of the folders in docs/architecture.md.

usage: include_order.py ROOT
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ENGINE = ["sql", "storage", "function", "exec", "imdc", "stream", "plan"]
# A folder includes only itself and those before it.
LAYERS = ["plugins", "codecs", *(f"dataflow/{part}" for part in ENGINE), "actors"]
# These include only themselves and the public headers.
USERS = ["tools", "examples"]
# Libraries that only one folder may use.
CONFINED = {"caf/": "actors", "zmq.h": "actors", "sys/socket.h": "actors"}
# Plugins are built where there is no Arrow.
NOT_IN_PLUGINS = ("arrow/", "parquet/")

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^">]+)[">]')
SUFFIXES = {".c", ".cpp", ".h", ".hpp"}


def folder_of(file: Path) -> str | None:
    return next((folder for folder in LAYERS + USERS if file.is_relative_to(folder)), None)


def is_public(file: Path) -> bool:
    return file.parts[1:2] == ("include",)


def resolve(root: Path, source: Path, name: str) -> Path | None:
    """The file of the project that an include names, if it names one."""
    places = [source.parent, Path(), *(Path(layer, "include") for layer in LAYERS)]
    files = (Path(os.path.normpath(place / name)) for place in places)
    return next((file for file in files if (root / file).is_file() and not file.root), None)


def library_fault(folder: str, name: str) -> str | None:
    if folder == "plugins" and name.startswith(NOT_IN_PLUGINS):
        return "plugins/ must not use Arrow"
    for library, home in CONFINED.items():
        if name.startswith(library) and folder != home:
            return f"only {home}/ may use it"
    return None


def order_fault(source: Path, folder: str, header: Path) -> str | None:
    home = folder_of(header)
    if is_public(source) and not is_public(header):
        return "a public header may use only public headers"
    if home == folder:
        return None
    if folder in USERS:
        return None if is_public(header) else f"{folder}/ may use only the public API"
    if home not in LAYERS[: LAYERS.index(folder)]:
        return f"{folder}/ may use only the folders before it"
    return None


def faults(root: Path, source: Path) -> Iterator[str]:
    folder = folder_of(source)
    if folder is None:
        yield f"{source}: its folder has no place in the order"
        return
    for number, line in enumerate((root / source).read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        header = resolve(root, source, match[1])
        why = order_fault(source, folder, header) if header else library_fault(folder, match[1])
        if why:
            yield f"{source}:{number}: includes {match[1]}, but {why}"


def main(root: Path) -> int:
    tops = {Path(folder).parts[0] for folder in LAYERS + USERS}
    files = [file for top in tops for file in (root / top).rglob("*") if file.suffix in SUFFIXES]
    found = [fault for file in sorted(files) for fault in faults(root, file.relative_to(root))]
    print(*found, f"includes: {len(found)} out of order in {len(files)} files", sep="\n")
    return 1 if found or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
