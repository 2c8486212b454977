#include "dataflow/function/plugin_crash.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

namespace weft {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

thread_local const std::function<std::string()>* running = nullptr;
std::array<struct sigaction, NSIG> earlier_actions{};
std::atomic<bool> watching = false;

void say(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

[[noreturn]] void report(const char* what, const char* detail) {
  static std::atomic<bool> reporting = false;
  while (reporting.exchange(true)) pause();
  // Describing allocates, which may hang or crash again on a damaged heap. The alarm then ends it.
  alarm(2);
  say("weft: ");
  say((*std::exchange(running, nullptr))());
  say(what);
  say(detail);
  say("\n");
  _exit(1);
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (running) report(" crashed with the signal ", sigdescr_np(signal));
  sigaction(signal, &earlier_actions[signal], nullptr);
  if (info->si_code <= 0) raise(signal);  // A fault repeats by itself on return.
}

/// A stack for the handler, so that an overflow of the thread's own is reported too.
class SignalStack {
 public:
  SignalStack() {
    stack_t present{};
    if (sigaltstack(nullptr, &present) != 0 || !(present.ss_flags & SS_DISABLE)) return;
    bytes_.resize(size_t{256} << 10);
    const stack_t ours{bytes_.data(), 0, bytes_.size()};
    sigaltstack(&ours, nullptr);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() {
    const stack_t none{nullptr, SS_DISABLE, 0};
    if (!bytes_.empty()) sigaltstack(&none, nullptr);
    // exit() destroys its thread's objects first, before anything that other threads still use.
    if (running) report(" called exit", "");
  }

 private:
  std::vector<char> bytes_;
};

}  // namespace

InsidePlugin::InsidePlugin(const std::function<std::string()>& describe)
    : outer_(std::exchange(running, &describe)) {
  if (watching) {
    thread_local const SignalStack stack;
  }
}

InsidePlugin::~InsidePlugin() { running = outer_; }

void InsidePlugin::watch_for_crashes() {
  if (watching.exchange(true)) return;
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : fatal_signals) sigaction(signal, &action, &earlier_actions[signal]);
}

}  // namespace weft
