#include "signals.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

#include "../interrupts.hpp"

namespace weft::command {
namespace {

sigset_t awaited_signals() {
  sigset_t set = interrupts();
  sigaddset(&set, SIGWINCH);
  sigaddset(&set, SIGCONT);
  return set;
}

}  // namespace

void Signals::block() {
  block_interrupts();
  const sigset_t set = awaited_signals();
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

Signals::Signals(Session& session, bool ctrl_c_leaves)
    : session_(session),
      ctrl_c_leaves_(ctrl_c_leaves),
      bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (bell_ < 0) throw std::system_error(errno, std::generic_category(), "cannot watch signals");
  thread_ = std::thread([this] { watch(); });
}

Signals::~Signals() {
  stop();
  close(bell_);
}

void Signals::stop() {
  if (ended_.exchange(true)) return;
  pthread_kill(thread_.native_handle(), SIGUSR1);
  thread_.join();
}

void Signals::watch() {
  const sigset_t awaited = awaited_signals();
  const timespec tick{0, std::chrono::nanoseconds(cancel_every).count()};
  std::chrono::milliseconds overdue{};
  for (bool repeats = false; !ended_;) {
    const int signal = sigtimedwait(&awaited, nullptr, repeats ? &tick : nullptr);
    const bool leaves =
        signal == SIGTERM || signal == SIGHUP || (signal == SIGINT && ctrl_c_leaves_);
    if (leaves) leaving_ = true;
    if (signal == SIGWINCH) post(resize);
    if (signal == SIGCONT) post(resume);
    const std::lock_guard lock(mutex_);
    if (leaves || (signal == SIGINT && state_ == State::idle)) post(interrupt);
    if ((leaving_ || signal == SIGINT) && state_ != State::idle) state_ = State::cancelling;
    // Again and again, in case the statement had not yet begun.
    if (state_ == State::cancelling) session_.cancel();
    if (leaving_) overdue += cancel_every;
    if (overdue > cancel_patience) give_up_cancelling();
    repeats = leaving_ || state_ == State::cancelling;
  }
}

void Signals::cancellably(const std::function<void()>& work) {
  const auto enter = [this](State state) {
    const std::lock_guard lock(mutex_);
    return std::exchange(state_, state);
  };
  enter(State::running);
  try {
    if (events_.fetch_and(~unsigned{interrupt}) & interrupt)
      throw Error(ErrorKind::cancelled, "the statement was cancelled");
    work();
  } catch (...) {
    enter(State::idle);
    throw;
  }
  if (enter(State::idle) == State::cancelling) post(interrupt);
}

void Signals::post(Event event) {
  events_ |= event;
  eventfd_write(bell_, 1);
}

unsigned Signals::await() {
  std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN, 0}, {bell_, POLLIN, 0}}};
  poll(watched.data(), watched.size(), -1);
  if (eventfd_t rings = 0; watched[1].revents != 0) eventfd_read(bell_, &rings);
  unsigned events = events_.exchange(0);
  if (watched[0].revents != 0) events |= input;
  if (leaving_) events |= interrupt;
  return events;
}

}  // namespace weft::command
