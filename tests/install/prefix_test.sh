#!/usr/bin/env bash
# What `cmake --install` leaves works after a move, and its SDK works without Arrow.
source "$(dirname "$0")/steps.sh"
need_namespaces

cmake --install "$WEFT_BUILD" --prefix "$scratch/first" >/dev/null
mv first moved
PATH=$scratch/moved/bin:$PATH
hide "$WEFT_BUILD"
hide "$WEFT_SOURCE"

check_command
build_outside
check_outside_program
check_outside_plugin

# The installed examples are a project too.
cmake -S moved/share/weft/examples -B examples --log-level=WARNING
cmake --build examples --target row_count
weft plugin inspect examples/lib/librow_count.so | grep row_count

if [[ -d $dependencies/conda-meta ]]; then
  hide "$dependencies"
  rm -r outside/build
  build_outside -DWEFT_SDK_ONLY=ON
  umount "$dependencies"
  check_outside_plugin
fi
