# The libraries that Weft links. tools/dev installs them unless CMake finds them already.
name: weft
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libarrow=25
  - libarrow-compute=25
  - libparquet=25
  - capnproto
  - cli11
  - cppzmq
  - fmt
  - libabseil
  - libboost-devel
  - libedit
  - libhwy
  - libiconv
  - libsqlite
  - openssl
  - re2
  - simdjson
  - xxhash
