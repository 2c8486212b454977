#include "actors/local_worker.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include <weft/worker.hpp>

#include "actors/zmq_transport.hpp"
#include "codecs/errors.hpp"

namespace weft {

LocalWorker::LocalWorker(const std::filesystem::path& program, const NodeSettings& settings,
                         const std::filesystem::path& socket_folder)
    : id_(settings.id) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_failure("start", "a worker");
  lifeline_ = File(ends[0], "a worker's socket");
  const File other_end(ends[1], "");

  std::vector<std::string> arguments{program,
                                     std::string(local_worker_command),
                                     socket_folder,
                                     settings.data_folder,
                                     std::to_string(settings.id),
                                     std::to_string(settings.threads),
                                     std::to_string(settings.memory_bytes)};
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, other_end.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);  // Only rows go there.
  // In a process group of its own, Ctrl-C reaches only the parent, which cancels in good order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  const int status =
      posix_spawnp(&process_, program.c_str(), &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = status;
  if (status != 0) throw system_failure("start the worker program", program.native());
}

LocalWorker::~LocalWorker() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);  // It holds nothing that needs saving.
  waitpid(process_, nullptr, 0);
}

void LocalWorker::await_ready() {
  std::array<char, 1> greeting{};
  if (lifeline_.read(greeting) == 0)
    throw error(ErrorKind::unavailable, "{} before it was ready", await_end());
}

std::string LocalWorker::await_end() {
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  if (WIFSIGNALED(status))
    return fmt::format("worker {} was killed by signal {} ({})", id_, WTERMSIG(status),
                       sigdescr_np(WTERMSIG(status)));
  return fmt::format("worker {} exited with status {}", id_, WEXITSTATUS(status));
}

void run_local_worker(std::span<const std::string> arguments) {
  if (arguments.size() != 5)
    throw Error(ErrorKind::usage, "only a session starts a local worker; use --workers");
  const NodeSettings settings{static_cast<uint32_t>(std::stoul(arguments[2])), arguments[1],
                              static_cast<unsigned>(std::stoul(arguments[3])),
                              std::stoull(arguments[4])};
  ZmqTransport transport(settings.id, arguments[0]);
  Node node(settings, transport);
  transport.watch(STDIN_FILENO, [] { _exit(0); });
  transport.start([&](const Envelope& envelope) { node.deliver(envelope); });
  write_all(STDIN_FILENO, std::array<uint8_t, 1>{}, "the parent's socket");
  for (;;) pause();
}

}  // namespace weft
