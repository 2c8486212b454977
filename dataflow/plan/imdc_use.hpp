#pragma once

#include <map>
#include <set>

#include "dataflow/plan/imdc.hpp"
#include "dataflow/plan/node.hpp"
#include "dataflow/plan/stage.hpp"

namespace weft::plan {

/// What one statement has done with IMDCs so far. It is planned again after each fill that it
/// needs, until every IMDC that it reads is there, and this is what it remembers in between.
struct ImdcUse {
  /// The progress of one `imr`.
  struct Loop {
    size_t round = 0;
    bool finished = false;
    std::optional<size_t> rounds;  ///< If they are counted.
  };

  explicit ImdcUse(ImdcSet& session_imdcs) : imdcs(session_imdcs) {}

  ImdcSet& imdcs;
  std::set<uint32_t> live_nodes;
  /// The statement is only being checked or explained, so nothing is to be filled.
  bool is_dry = false;
  bool explains = false;
  /// Its stages are to be put into words, for EXPLAIN or a profile.
  bool describes = false;
  /// Differs from one statement to the next. It stands for whatever cannot be traced.
  uint64_t chance = 0;
  /// Gives the folder for the segment files of the job that is being planned.
  std::function<std::string()> begin_write;
  std::set<std::string> counted_hits;
  /// By folded name. These are checked again only for lost pieces, so that the planning ends.
  std::set<std::string> filled;
  std::map<std::string, Loop> loops;
  /// The files that FROM has read to learn their types, by pattern.
  std::map<std::string, std::pair<std::shared_ptr<const FileSet>, Schema>> files;

  // Of the present planning alone.
  std::map<std::string, uint64_t> signatures;
  std::map<std::string, ImdcRequest> hits;
  bool reads_system_table = false;
};

/// Thrown by the stager: this must run, and its output be published, before the statement can be
/// planned.
struct FillNeeded {
  Plan plan;
  /// With the groups that are still good, and the lineage of those that the plan computes.
  Imdc draft;
  /// The groups are known only once the plan has run, and all have the draft's own lineage.
  bool finds_groups = false;
  uint64_t order = 0;  ///< Of the groups that it computes.
};

/// Thrown by the binder: the next step of an `imr`, a `Cached` node, must be filled first.
struct StepNeeded {
  NodePtr step;
};

}  // namespace weft::plan
