#include "dataflow/exec/compaction.hpp"

#include <algorithm>

#include "codecs/packed_segment.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/partition_writer.hpp"

namespace weft {
namespace {

using Run = std::vector<Segment>;

/// It bounds the memory of a merge, and how long a small write may wait for one.
constexpr size_t most_merged_bytes = size_t{32} << 20;
/// Writing so little again costs less than its commit does.
constexpr size_t free_bytes = size_t{64} << 10;
/// Where there is no order to gain, a segment of so many rows reads as fast as any.
constexpr size_t ample_unsorted_rows = 65'536;
/// What lies further back was looked at when it was new.
constexpr size_t most_runs_passed = 24;

/// Packed rows count for so much that what a merge gives is one segment.
size_t bytes_of(const Segment& segment, const Table& table) {
  const size_t least_row_bytes = table.compressed ? most_merged_bytes / most_packed_rows : 0;
  return std::max<size_t>(segment.record->getPlace().getSize(), segment.rows() * least_row_bytes);
}

/// A segment joins those after it if it is at most twice their size, so each merge makes a row's
/// segment half as big again.
void find_runs(const Catalog& catalog, const Table& table, const GroupKey& partition,
               size_t least_parts, std::vector<Run>& runs) {
  Run run;
  size_t bytes = 0;
  size_t passed = 0;
  const auto end_run = [&] {
    if (run.size() >= least_parts) runs.emplace_back(run.rbegin(), run.rend());
    ++passed;
    run.clear();
    bytes = 0;
  };
  catalog.for_latest_segments(table, partition, [&](Segment segment) {
    const size_t size = bytes_of(segment, table);
    const bool is_big = size > most_merged_bytes / 2 ||
                        (table.sorted_by.empty() && segment.rows() >= ample_unsorted_rows);
    if (is_big || size > std::max(free_bytes, 2 * bytes) || bytes + size > most_merged_bytes)
      end_run();
    if (!is_big) {
      bytes += size;
      run.push_back(std::move(segment));
    }
    return passed < most_runs_passed;
  });
  end_run();
}

std::vector<Merge> merge(const Table& table, std::vector<Run> runs, DataFolder& data,
                         const Cancellation& cancellation) {
  SegmentCache cache = data.new_cache();
  PartitionWriter writer(table, data, cache);
  for (const Run& run : runs) {
    cancellation.check();
    Collector rows;
    for (const Segment& part : run)
      rows.add(
          cache.read(part.record->getPlace(), table.column_ids, table.full_name(), table.fills));
    writer.write(run.front().partition, rows.take({}));
  }
  const std::vector<Segment> wholes = writer.finish();
  std::vector<Merge> merges;
  SegmentEdit edit;
  for (size_t i = 0; i < runs.size(); ++i) {
    for (const Segment& part : runs[i]) edit.swapped.push_back({part});
    edit.swapped.back().fresh = wholes.at(i);
    merges.push_back({std::move(runs[i]), wholes[i]});
  }
  const std::optional<File> alone = data.try_begin_compaction();
  if (!alone) return {};
  const auto transaction = data.catalog().write();
  data.catalog().edit(table, edit);
  transaction.commit();
  return merges;
}

}  // namespace

std::vector<Merge> Compaction::run(DataFolder& data) const {
  try {
    if (!data.try_begin_compaction()) return {};
    std::optional<Table> stored;
    std::vector<Run> runs;
    {
      const auto transaction = data.catalog().read();
      stored = data.catalog().table(database, table);
      if (!stored) return {};
      for (const GroupKey& partition : partitions)
        find_runs(data.catalog(), *stored, partition, least_parts, runs);
    }
    return runs.empty() ? std::vector<Merge>{}
                        : merge(*stored, std::move(runs), data, cancellation);
  } catch (...) {
    return {};  // The write before it has succeeded, and damage is reported by whoever reads it.
  }
}

}  // namespace weft
