#!/usr/bin/env bash
# The check of includes passes a tree that follows the order, and names each way of leaving it.
set -euo pipefail
check=$(dirname "$(realpath "$0")")/../../tools/include_order.py
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
cd "$tree"

# write FILE INCLUDE...
write() {
  mkdir -p "$(dirname "$1")"
  printf '#include %s\n' "${@:2}" >"$1"
}

write plugins/include/weft/plugin.hpp '<vector>'
write codecs/vector.hpp '<weft/plugin.hpp>' '<arrow/api.h>'
write dataflow/sql/parser.hpp '"codecs/vector.hpp"'
write dataflow/exec/join.hpp '"dataflow/sql/parser.hpp"'
write actors/include/weft/session.hpp '<weft/plugin.hpp>'
write actors/node.hpp '"dataflow/exec/join.hpp"' '<caf/all.hpp>' '<zmq.hpp>'
write tools/command/run.hpp '<weft/session.hpp>'
write tools/command/run.cpp '"run.hpp"'
python3 "$check" .

write actors/include/weft/bad.hpp '"actors/node.hpp"'
write codecs/bad.cpp '<vector>' '<weft/session.hpp>'
write dataflow/exec/bad.cpp '<caf/all.hpp>' '"tools/command/run.hpp"'
write dataflow/new/bad.cpp '<vector>'
write dataflow/sql/bad.cpp '"dataflow/exec/join.hpp"' '"../exec/join.hpp"'
write examples/bad.cpp '"codecs/vector.hpp"'
write plugins/bad.cpp '<arrow/api.h>'
write tools/bad.cpp '<actors/node.hpp>'
python3 "$check" . >found && exit 1
diff - found <<'END'
actors/include/weft/bad.hpp:1: includes actors/node.hpp, but a public header may use only public headers
codecs/bad.cpp:2: includes weft/session.hpp, but codecs/ may use only the folders before it
dataflow/exec/bad.cpp:1: includes caf/all.hpp, but only actors/ may use it
dataflow/exec/bad.cpp:2: includes tools/command/run.hpp, but dataflow/exec/ may use only the folders before it
dataflow/new/bad.cpp: its folder has no place in the order
dataflow/sql/bad.cpp:1: includes dataflow/exec/join.hpp, but dataflow/sql/ may use only the folders before it
dataflow/sql/bad.cpp:2: includes ../exec/join.hpp, but dataflow/sql/ may use only the folders before it
examples/bad.cpp:1: includes codecs/vector.hpp, but examples/ may use only the public API
plugins/bad.cpp:1: includes arrow/api.h, but plugins/ must not use Arrow
tools/bad.cpp:1: includes actors/node.hpp, but tools/ may use only the public API
includes: 10 out of order in 16 files
END
