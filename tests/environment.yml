# The programs that the tests run. tools/dev test installs them, and puts them on PATH.
name: weft-tests
channels:
  - conda-forge
  - nodefaults
dependencies:
  - duckdb-cli=1.5
  - polars=1.44
  - seaweedfs
