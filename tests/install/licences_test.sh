#!/usr/bin/env bash
# Nothing is packaged without its licence.
source "$(dirname "$0")/steps.sh"

mkdir -p prefix/{conda-meta,lib} cached/info/licenses
touch prefix/lib/{libknown.so,libstray.so} libloose.so
cat >prefix/conda-meta/known.json <<END
{"name": "known", "version": "1.2", "license": "MIT", "files": ["lib/libknown.so"], "link": {"source": "$scratch/cached"}}
END

write_licences() {
  PYTHONPATH=$WEFT_SOURCE/tools/package python3 -B -c '
import sys, pathlib, licences
licences.write_licences([pathlib.Path(sys.argv[1])], pathlib.Path("licences"))' "$1"
}

# refuses FILE TEXT
refuses() {
  write_licences "$1" 2>said && return 1
  grep -F "$2" said
}

refuses prefix/lib/libknown.so 'no licence was found for known'
refuses prefix/lib/libstray.so 'libstray.so is of no package'
refuses libloose.so 'libloose.so is of no package'

echo 'The terms.' >cached/info/licenses/COPYING
write_licences prefix/lib/libknown.so
prints $'known 1.2 (conda-forge)\nThe terms.' cat licences/packages.txt licences/known/COPYING
