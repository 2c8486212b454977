#pragma once

#include <algorithm>
#include <optional>

#include "dataflow/plan/job.hpp"

namespace weft::plan {

/// The share of a statement that is done, over all its jobs. It rises by a hundredth or more.
class ProgressMeter {
 public:
  /// `portion` is how much of the work that is left the job is thought to be.
  void begin_job(double portion) {
    span_ = (1 - base_) * portion;
    tasks_counted_ = 0;
  }
  void end_job(const Job& job) { base_ += span_ * job.share_done(); }

  /// The share, if it has risen enough to tell of it.
  std::optional<float> news(const Job& job) {
    const JobList::Progress& progress = job.progress();
    if (progress.tasks_done <= tasks_counted_ + progress.tasks / steps) return std::nullopt;
    tasks_counted_ = progress.tasks_done;
    const double share = std::min(base_ + span_ * job.share_done(), 1 - 0.5 / steps);
    if (share < told_ + 1.0 / steps) return std::nullopt;
    told_ = share;
    return static_cast<float>(share);
  }

 private:
  static constexpr size_t steps = 100;

  double base_ = 0;
  double span_ = 0;
  double told_ = 0;
  size_t tasks_counted_ = 0;
};

}  // namespace weft::plan
