# The steps that the tests here share. Sourcing this enters a scratch folder, with a user's project
# in outside/.
set -euo pipefail
shopt -s inherit_errexit
trap 'echo "failed at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
set -o errtrace

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$WEFT_SOURCE/tests/install/outside" .
cp -r "$WEFT_SOURCE/examples" outside
export CMAKE_GENERATOR=Ninja
dependencies=$(dirname "$WEFT_LIBRARIES")

# Runs the script again with mounts and a network of its own, or skips it where they cannot be had.
need_namespaces() {
  if [[ -z ${WEFT_IN_NAMESPACES:-} ]]; then
    local unshare=(unshare --map-root-user --mount --net)
    "${unshare[@]}" true || exit 77
    cd "$OLDPWD"
    rm -rf "$scratch"
    WEFT_IN_NAMESPACES=1 exec "${unshare[@]}" "$0"
  fi
  ip link set lo up
}

hide() { mount -t tmpfs empty "$1"; }

# prints EXPECTED COMMAND...
prints() {
  "${@:2}" >"$scratch/printed"
  diff <(echo "$1") "$scratch/printed"
}

ratios='TradeDate,SecurityID,cancelRatio
2026-01-02,AAPL,0.25
2026-01-02,MSFT,1.0
2026-01-03,AAPL,1.0
2026-01-03,MSFT,0.0'

# With `weft` on PATH: its version, and the main job with and without workers.
check_command() {
  prints "weft $WEFT_VERSION" weft --version
  prints "$ratios" weft run outside/examples/cancel_ratio.sql --format csv
  prints "$ratios" weft run outside/examples/cancel_ratio.sql --format csv --workers 2
}

# build_outside CMAKE OPTIONS...
build_outside() {
  cmake -S outside -B outside/build --log-level=WARNING "$@"
  cmake --build outside/build --parallel "$(nproc)" | grep -v '^\[.*Building'
}

check_outside_plugin() (
  cd outside
  prints $'TradeDate,SecurityID,cancelRatio\n2026-01-02,AAPL,0.25\n2026-01-02,MSFT,0.0' \
    weft run examples/cancel_ratio_plugin.sql --format csv --workers 2
)

check_outside_program() {
  for workers in 0 2; do
    prints $'2026-01-02 AAPL 0.25\n2026-01-02 MSFT 1\n2026-01-03 AAPL 1\n2026-01-03 MSFT 0' \
      outside/build/cancel_ratio $workers
  done
}
