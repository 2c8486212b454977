"""Finds the conda or Debian package that a file came from, and that package's licences."""

import json
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

COMMON_LICENCES = Path("/usr/share/common-licenses")


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    origin: str
    licences: dict[Path, bytes]


def conda_prefix_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if is_conda_prefix(folder)), None)


@cache
def is_conda_prefix(folder: Path) -> bool:
    return (folder / "conda-meta").is_dir()


def conda_licences(prefix: Path, cached: Path, terms: str, files: list[str]) -> dict[Path, bytes]:
    folder = cached / "info" / "licenses"
    found = {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
    for file in files:
        if file.startswith("share/licenses/"):
            found[Path(Path(file).name)] = (prefix / file).read_bytes()
    if found and "WITH GCC-exception" in terms:  # GCC's libraries bring only the exception.
        found[Path("GPL-3")] = (COMMON_LICENCES / "GPL-3").read_bytes()
    if terms == "blessing":  # SQLite has no licence file, and begins its header with this instead.
        header = (prefix / "include" / "sqlite3.h").read_bytes()
        found[Path("blessing")] = header[: header.index(b"*****")]
    return found


def conda_packages(prefix: Path, files: set[Path]) -> list[Package]:
    unowned = {str(file.relative_to(prefix)) for file in files}
    packages = []
    for path in (prefix / "conda-meta").glob("*.json"):
        record = json.loads(path.read_text())
        if not unowned.isdisjoint(record["files"]):
            unowned.difference_update(record["files"])
            cached = Path(record["link"]["source"])
            licences = conda_licences(prefix, cached, record["license"], record["files"])
            packages.append(Package(record["name"], record["version"], "conda-forge", licences))
    if unowned:
        raise LookupError(f"{prefix / min(unowned)} is of no package, so its licence is unknown")
    return packages


def dpkg_query(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout


def debian_licences(name: str) -> dict[Path, bytes]:
    notice = Path("/usr/share/doc", name, "copyright")
    if not notice.is_file():
        return {}
    text = notice.read_bytes()
    cited = [f for f in COMMON_LICENCES.iterdir() if re.search(re.escape(bytes(f)) + rb"\b", text)]
    return {Path(file.name): file.read_bytes() for file in [notice, *cited]}


def debian_packages(files: set[Path]) -> list[Package]:
    # Where /lib is a link to /usr/lib, a package may know its file by either name.
    names = {file: [str(file), str(file).removeprefix("/usr")] for file in files}
    lines = dpkg_query("--search", *(name for both in names.values() for name in both))
    owners = {path: owner for owner, path in re.findall(r"^([^\s,]+).*: (/.*)$", lines, re.M)}
    wanted = set()
    for file, both in names.items():
        if not (found := {owners[name] for name in both if name in owners}):
            raise LookupError(f"{file} is of no package, so its licence is unknown")
        wanted |= found
    listing = dpkg_query("--show", "--showformat=${Package} ${Version}\n", *wanted)
    return [
        Package(name, version, "Debian", debian_licences(name))
        for name, version in map(str.split, listing.splitlines())
    ]


def packages_of(files: Iterable[Path]) -> list[Package]:
    """Raises LookupError if a file has no package, or its package has no licence."""
    by_prefix: dict[Path | None, set[Path]] = {}
    for file in map(Path.resolve, files):
        by_prefix.setdefault(conda_prefix_of(file), set()).add(file)
    packages = []
    for prefix, owned in by_prefix.items():
        packages += conda_packages(prefix, owned) if prefix else debian_packages(owned)
    if bare := sorted(package.name for package in packages if not package.licences):
        raise LookupError(
            f"no licence was found for {', '.join(bare)}\n"
            "  install the package again, if conda's cache or /usr/share/doc was cleaned"
        )
    return sorted(packages, key=lambda package: package.name)


def write_licences(files: Iterable[Path], folder: Path) -> None:
    """Fills `folder` with a folder for the package of each file, and a list of their versions."""
    packages = packages_of(files)
    for package in packages:
        for name, text in package.licences.items():
            target = folder / package.name / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(text)
    rows = (f"{package.name} {package.version} ({package.origin})\n" for package in packages)
    (folder / "packages.txt").write_text("".join(rows))
