#pragma once

#include "dataflow/plan/imdc_use.hpp"
#include "dataflow/plan/job.hpp"

namespace weft::plan {

/// Pieces of a job's output that the IMDC actor of their node is to take over.
struct Handover {
  uint32_t node = 0;
  size_t allowance_bytes = 0;
  std::vector<Job::Output> pieces;
  std::vector<uint64_t> ids;
};

/// The IMDCs that one job has made, between its end and the moment that they all become visible. If
/// it is destroyed before `publish`, the old ones stay as they were.
class ImdcDrafts {
 public:
  explicit ImdcDrafts(ImdcUse& use) : use_(use) {}
  ImdcDrafts(const ImdcDrafts&) = delete;
  ImdcDrafts& operator=(const ImdcDrafts&) = delete;
  ~ImdcDrafts();

  /// The output of the job's last stage.
  void add_fill(FillNeeded fill, const Job& job);
  /// What plugin functions have made or removed as they ran.
  void add_side_effects(const Job& job);

  const std::vector<Handover>& handovers() const { return handovers_; }
  std::span<const Imdc> drafts() const { return drafts_; }
  /// Call it once every handover has succeeded, with the ids of the pieces that are on disk.
  void publish(const std::set<uint64_t>& spilled);

 private:
  void add_pieces(Imdc& draft, const std::vector<Job::Output>& pieces);

  ImdcUse& use_;
  std::vector<Imdc> drafts_;
  std::set<std::string> removed_;
  std::vector<Handover> handovers_;
};

}  // namespace weft::plan
