"""Makes an archive of a finished Ninja build that needs no library but glibc, and prints its path.

usage: package.py BUILD_FOLDER OUTPUT_FOLDER
"""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from licences import conda_prefix_of, write_licences

ROOT = Path(__file__).resolve().parents[2]
GLIBC = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv|util|anl)\.so\.|ld-linux")
CARRIED = Path("lib/weft")
DEPENDENCIES = Path("lib/cmake/weft/weftDependencies.cmake")
# Conda's builds of these name the folders of terminal descriptions as no Linux system does.
FROM_THE_SYSTEM = {"libncurses.so.6", "libtinfo.so.6"}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def soname_of(library: Path) -> str:
    return output_of("patchelf", "--print-soname", library).strip()


def loaded_with(files: list[Path]) -> dict[str, Path]:
    """The libraries that these load, by name. The first file to need one decides which it is."""
    found: dict[str, Path] = {}
    for name, path in re.findall(r"^\t(\S+) => (.*?)(?: \(0x.*)?$", output_of("ldd", *files), re.M):
        if found.setdefault(name, Path(path)) == Path("not found"):
            raise LookupError(f"the library {name} was not found")
    return found


def moved_to_usr(code: bytes, prefix: Path) -> bytes:
    """Conda writes its prefix into the strings of a library, which looks there for settings and
    modules. Elsewhere anyone might own that path, so this writes /usr, and pads as conda does."""

    def rewrite(match: re.Match[bytes]) -> bytes:
        return match[0].replace(bytes(prefix), b"/usr").ljust(len(match[0]), b"\0")

    return re.sub(re.escape(bytes(prefix)) + rb"[^\0]*", rewrite, code)


def carry(library: Path, target: Path) -> None:
    code = library.read_bytes()
    prefix = conda_prefix_of(library)
    target.write_bytes(moved_to_usr(code, prefix) if prefix else code)
    output_of("patchelf", "--set-rpath", "$ORIGIN", target)


def carry_dependencies(prefix: Path) -> list[Path]:
    """Copies in what an installed prefix uses from outside. Returns the libraries' originals."""
    quoted = re.findall(r'"(.*)"', (prefix / DEPENDENCIES).read_text())
    arrow_headers, _, *files = map(Path, quoted)
    linked = {soname_of(file): file for file in files if not GLIBC.match(file.resolve().name)}
    command = prefix / "bin/weft"
    needed = loaded_with([command, *linked.values()]) | linked
    libraries = {name: file for name, file in needed.items() if not GLIBC.match(name)}
    for name in FROM_THE_SYSTEM & libraries.keys():
        libraries[name] = Path(output_of("cc", f"-print-file-name={name}").strip()).resolve()

    for name, library in libraries.items():
        carry(library, prefix / CARRIED / name)
    # Users' programs must link the same one, which may be newer than their compiler's.
    (prefix / CARRIED / "libstdc++.so").symlink_to("libstdc++.so.6")
    shutil.copytree(arrow_headers / "arrow", prefix / CARRIED / "include/arrow")
    output_of("patchelf", "--set-rpath", f"$ORIGIN/../{CARRIED}", command)

    folder = f"${{weft_prefix}}/{CARRIED}"
    listing = "".join(f'\n  "{folder}/{name}"' for name in linked)
    (prefix / DEPENDENCIES).write_text(
        f'set(weft_arrow_headers "{folder}/include")\n'
        f'set(weft_arrow_folder "{folder}")\n'
        f"set(weft_libraries{listing})\n"
    )
    return list(libraries.values())


def compiled_in(build: Path) -> list[Path]:
    """Others' headers that the command was compiled from. Some are whole libraries."""
    inputs = output_of("ninja", "-C", build, "-t", "inputs", "weft_command").splitlines()
    objects = [name for name in inputs if name.endswith(".o")]
    lines = output_of("ninja", "-C", build, "-t", "deps", *objects).splitlines()
    files = ((build / line.strip()).resolve() for line in set(lines) if line.startswith(" "))
    return [
        file
        for file in files
        if conda_prefix_of(file) or not (file.is_relative_to(ROOT) or file.is_relative_to(build))
    ]


def package(build: Path, output: Path) -> Path:
    version = output_of(build / "bin/weft", "--version").split()[-1]
    name = f"weft-{version}-linux-{platform.machine()}"
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        prefix = Path(scratch, name)
        output_of("cmake", "--install", build, "--prefix", prefix)
        carried = carry_dependencies(prefix)
        write_licences(carried + compiled_in(build), prefix / "share/weft/licences")
        archive = Path(scratch, f"{name}.tar.gz")
        output_of("tar", "-C", scratch, "--owner=0", "--group=0", "-czf", archive, name)
        return archive.replace(output / archive.name)


if __name__ == "__main__":
    try:
        print(package(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()))
    except (LookupError, OSError, subprocess.CalledProcessError) as failure:
        sys.exit(f"package: {failure}")
