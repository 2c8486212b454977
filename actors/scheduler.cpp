#include "actors/scheduler.hpp"

#include <pthread.h>

#include <mutex>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/policy/work_sharing.hpp>
#include <caf/scheduler/coordinator.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <caf/send.hpp>

#include "actors/unseen_order.hpp"

namespace weft {

/// What a CAF actor runs.
struct Tenant {
  std::shared_ptr<Actor> actor;
  std::function<void()> on_quit;
};

}  // namespace weft

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weft::Envelope)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weft::Tenant)

namespace weft {
namespace {

using ResumeAtom = caf::atom_constant<caf::atom("resume")>;

using AlarmAtom = caf::atom_constant<caf::atom("alarm")>;

/// A delayed message keeps its receiver alive, and so its thread. This passes alarms on to actors
/// that may have quit by then.
class AlarmRelay final : public caf::event_based_actor {
 public:
  using event_based_actor::event_based_actor;

  caf::behavior make_behavior() override {
    return {[](const caf::actor_addr& address, int64_t time) {
      if (const auto actor = caf::actor_cast<caf::actor>(address))
        caf::anon_send(actor, AlarmAtom::value, time);
    }};
  }
};

/// Actors whose tenants have quit. Starting a thread would cost a small statement a fifth of its
/// time.
class Vacancies {
 public:
  /// Returns false if there are enough.
  bool add(caf::actor actor) {
    constexpr size_t most_vacancies = 4;
    const std::lock_guard lock(mutex_);
    if (is_closed_ || actors_.size() == most_vacancies) return false;
    actors_.push_back(std::move(actor));
    return true;
  }

  /// A null handle if there is none.
  caf::actor take() {
    const std::lock_guard lock(mutex_);
    if (actors_.empty()) return {};
    caf::actor last = std::move(actors_.back());
    actors_.pop_back();
    return last;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    actors_.clear();
  }

 private:
  std::mutex mutex_;
  std::vector<caf::actor> actors_;
  bool is_closed_ = false;
};

class CafActor final : public caf::event_based_actor {
 public:
  /// With no `vacancies`, it ends with its first tenant.
  CafActor(caf::actor_config& config, Tenant tenant, caf::actor alarm_relay, Vacancies* vacancies)
      : caf::event_based_actor(config),
        actor_(std::move(tenant.actor)),
        on_quit_(std::move(tenant.on_quit)),
        alarm_relay_(std::move(alarm_relay)),
        vacancies_(vacancies) {}

  caf::behavior make_behavior() override {
    return {
        [this](const Envelope& envelope) noexcept {
          const Turn turn(ctrl());
          if (!actor_) return;
          actor_->set_now(now());
          const Actor::Next next = actor_->receive(envelope);
          // A message to itself would wake another thread of the pool, for nothing.
          if (next == Actor::Next::resume && !resuming_ && mailbox().empty()) return resume_actor();
          if (next == Actor::Next::wait) set_alarm();
          follow(next);
        },
        [this](Tenant& tenant) noexcept {
          const Turn turn(ctrl());
          actor_ = std::move(tenant.actor);
          on_quit_ = std::move(tenant.on_quit);
        },
        [this](ResumeAtom) noexcept {
          const Turn turn(ctrl());
          resuming_ = false;
          if (actor_) resume_actor();
        },
        [this](AlarmAtom, int64_t time) noexcept {
          const Turn turn(ctrl());
          if (alarm_ != Actor::Time(time)) return;
          alarm_.reset();
          resume_actor();
        },
    };
  }

  void on_exit() override {
    const Turn turn(ctrl());
    actor_.reset();
  }

 private:
  struct Turn {
    explicit Turn(void* taken) : mailbox(taken) { taking_over(mailbox); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { handing_over(mailbox); }

    void* mailbox;
  };

  Actor::Time now() { return clock().now().time_since_epoch(); }

  void resume_actor() {
    actor_->set_now(now());
    const Actor::Next next = actor_->resume();
    if (next != Actor::Next::quit) set_alarm();
    follow(next);
  }

  void set_alarm() {
    // An alarm that turns out to be early only costs a call.
    const auto wanted = actor_->alarm();
    if (!wanted || (alarm_ && *wanted >= *alarm_)) return;
    constexpr Actor::Time longest_wait = std::chrono::hours(1);
    const Actor::Time start = now();
    alarm_ = std::min(*wanted, start + longest_wait);
    const auto wait =
        std::chrono::ceil<std::chrono::microseconds>(std::max(*alarm_, start) - start);
    on_quit_ ? delayed_send(alarm_relay_, wait, address(), alarm_->count())
             : delayed_send(this, wait, AlarmAtom::value, alarm_->count());
  }

  void follow(Actor::Next next) {
    if (next == Actor::Next::resume && !std::exchange(resuming_, true))
      send(this, ResumeAtom::value);
    if (next != Actor::Next::quit) return;
    if (on_quit_) on_quit_();
    actor_.reset();
    alarm_.reset();
    if (!vacancies_ || !vacancies_->add(this)) quit();
  }

  std::shared_ptr<Actor> actor_;
  std::function<void()> on_quit_;
  caf::actor alarm_relay_;
  Vacancies* vacancies_;
  bool resuming_ = false;
  std::optional<Actor::Time> alarm_;
};

template <class Content>
void post(const caf::actor& receiver, Content content) {
  auto letter = caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(content));
  handing_over(receiver->ctrl());
  receiver->enqueue(std::move(letter), nullptr);
}

/// A statement may nest 1,000 deep. CAF's threads get the process's default stack, which is as
/// little as 2 MiB under `ulimit -s unlimited`, so that default is raised. It costs only address
/// space.
void ensure_deep_stacks() {
#ifdef __SANITIZE_ADDRESS__
  constexpr size_t needed_bytes = size_t{96} << 20;
#else
  constexpr size_t needed_bytes = size_t{16} << 20;
#endif
  pthread_attr_t defaults;
  if (pthread_getattr_default_np(&defaults) != 0) return;
  size_t bytes = 0;
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_setstacksize(&defaults, std::max(bytes, needed_bytes));
  pthread_setattr_default_np(&defaults);
  pthread_attr_destroy(&defaults);
}

/// CAF's default policy polls when it is idle. Its sharing one wakes a thread for every turn, and
/// with the lock still held, which costs a small statement a dozen context switches.
struct QuietSharing : caf::policy::work_sharing {
  template <class Pool>
  static void push(Pool* pool, caf::resumable* job, bool wakes) {
    std::unique_lock lock(pool->data().lock);
    pool->data().queue.push_back(job);
    lock.unlock();
    if (wakes) pool->data().cv.notify_one();
  }

  void central_enqueue(auto* pool, caf::resumable* job) { push(pool, job, true); }
  void external_enqueue(auto* thread, caf::resumable* job) { push(thread->parent(), job, true); }
  void internal_enqueue(auto* thread, caf::resumable* job) { push(thread->parent(), job, true); }
  /// The thread is about to take a job itself.
  void resume_job_later(auto* thread, caf::resumable* job) { push(thread->parent(), job, false); }
};

caf::actor_system_config& configured(caf::actor_system_config& config, unsigned threads) {
  ensure_deep_stacks();
  config.module_factories.emplace_back(
      [threads](caf::actor_system& system) -> caf::actor_system::module* {
        if (threads == 0) return new caf::scheduler::test_coordinator(system);
        return new caf::scheduler::coordinator<QuietSharing>(system);
      });
  config.set("scheduler.max-threads", std::max(threads, 1U));
  // One message a turn lets the partition actor in between the steps of the mappers.
  config.set("scheduler.max-throughput", 1);
  config.set("logger.file-verbosity", caf::atom("quiet"));
  config.set("logger.console-verbosity", caf::atom("quiet"));
  return config;
}

}  // namespace

struct Scheduler::System {
  explicit System(unsigned threads)
      : deterministic(threads == 0), actors(configured(config, threads)) {}

  bool deterministic;
  Vacancies vacancies;
  caf::actor_system_config config;
  caf::actor_system actors;
  caf::actor alarm_relay = actors.spawn<AlarmRelay>();
  std::mutex mutex;
  std::vector<caf::actor_addr> spawned{alarm_relay.address()};
};

Scheduler::Scheduler(unsigned threads) : system_(std::make_unique<System>(threads)) {}

Scheduler::~Scheduler() {
  system_->vacancies.close();
  for (const caf::actor_addr& actor : system_->spawned)
    caf::anon_send_exit(actor, caf::exit_reason::kill);
  while (run_one()) {
  }
}

Scheduler::Mailbox Scheduler::spawn(std::unique_ptr<Actor> actor, Placement placement,
                                    std::function<void()> on_quit) {
  Tenant tenant{std::move(actor), std::move(on_quit)};
  // A detached actor would bypass the deterministic scheduler.
  const bool detaches = placement == Placement::own_thread && !system_->deterministic;
  caf::actor handle = detaches ? system_->vacancies.take() : caf::actor();
  if (handle) {
    post(handle, std::move(tenant));
  } else {
    handle = detaches ? system_->actors.spawn<CafActor, caf::detached>(
                            std::move(tenant), system_->alarm_relay, &system_->vacancies)
                      : system_->actors.spawn<CafActor>(std::move(tenant), system_->alarm_relay,
                                                        nullptr);
    const std::lock_guard lock(system_->mutex);
    std::erase_if(system_->spawned,
                  [](const caf::actor_addr& old) { return !caf::actor_cast<caf::actor>(old); });
    system_->spawned.push_back(handle.address());
  }
  return [handle](const Envelope& envelope) { post(handle, envelope); };
}

void Scheduler::advance_clock(std::chrono::nanoseconds span) {
  dynamic_cast<caf::scheduler::test_coordinator&>(system_->actors.scheduler()).advance_time(span);
}

bool Scheduler::run_one() {
  if (!system_->deterministic) return false;
  auto& runner = dynamic_cast<caf::scheduler::test_coordinator&>(system_->actors.scheduler());
  if (runner.jobs.empty()) return false;
  const caf::resumable* actor = runner.jobs.front();
  runner.try_run_once();
  // CAF would let it go on until its mailbox is empty. In the real pool, actors take turns.
  if (!runner.jobs.empty() && runner.jobs.front() == actor) {
    runner.jobs.push_back(runner.jobs.front());
    runner.jobs.pop_front();
  }
  return true;
}

}  // namespace weft
