# The peers of the benchmark, and the checks for its Python. The product needs none of these.
name: weft-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python-duckdb=1.5
  - polars=1.44
  - mypy
  - ruff
