#include "tests/support/fleet.hpp"

#include <thread>

#include <fmt/format.h>

namespace weft::test {
namespace {

Command serve_flags(const Network* network, Command flags) {
  flags.insert(flags.end(), {"--workers", "0", "--allow", built_program("../lib"), "--allow",
                             "tests/fixtures/lake"});
  if (network) flags.insert(flags.end(), {"--listen", fmt::format("{}:0", Network::address)});
  return flags;
}

}  // namespace

Fleet::Fleet(size_t workers, const Network* network, Command flags)
    : ServerProcess(serve_flags(network, std::move(flags))), network_(network), members_(workers) {
  for (size_t i = 0; i < workers; ++i) start_member(i);
  await_members();
}

void Fleet::start_member(size_t index) {
  const auto start = [&] { members_.at(index).emplace(worker()); };
  network_ ? network_->on_host(index, start) : start();
}

void Fleet::await_members() const {
  Session session = connect();
  wait_until("the workers have joined", [&] {
    if (rows_of(session, "FROM system.workers").size() == size()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return false;
  });
}

}  // namespace weft::test
