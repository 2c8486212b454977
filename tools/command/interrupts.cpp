#include "interrupts.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "run.hpp"

namespace weft::command {
namespace {

using namespace std::chrono_literals;

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

sigset_t interrupts() {
  sigset_t set = set_of({SIGINT, SIGTERM, SIGHUP, SIGUSR1});
  if (struct sigaction hangup{};
      sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
    sigdelset(&set, SIGHUP);
  return set;
}

void block_interrupts() {
  sigset_t blocked = interrupts();
  sigaddset(&blocked, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

void await_interrupt() {
  const sigset_t awaited = interrupts();
  int signal = 0;
  sigwait(&awaited, &signal);
}

void give_up_cancelling() {
  std::fputs("weft: the statement was cancelled\n", stderr);
  _exit(failed_statement);
}

InterruptWatch::InterruptWatch(Session& session)
    : thread_([&session, ended = ended_.get_future()] {
        await_interrupt();
        // Again and again, in case the script had not yet begun.
        for (auto waited = 0ms; waited < cancel_patience; waited += cancel_every) {
          if (ended.wait_for(waited == 0ms ? 0ms : cancel_every) == std::future_status::ready)
            return;
          session.cancel();
        }
        give_up_cancelling();
      }) {}

InterruptWatch::~InterruptWatch() {
  ended_.set_value();
  pthread_kill(thread_.native_handle(), SIGUSR1);
  thread_.join();
}

bool is_output_closed() {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
}

void end_quietly_if_output_closed() {
  const sigset_t pipe = set_of({SIGPIPE});
  pthread_sigmask(SIG_UNBLOCK, &pipe, nullptr);
}

}  // namespace weft::command
