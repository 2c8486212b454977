#include "dataflow/exec/join_search.hpp"

#include <algorithm>
#include <array>

#include "codecs/message.hpp"
#include "dataflow/exec/key_runs.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/selection.hpp"
#include "dataflow/exec/sort_order.hpp"
#include "dataflow/function/logic.hpp"

namespace weft {
namespace {

void keep(Buffer<int32_t>& numbers, RowList kept) {
  for (size_t i = 0; i < kept.size(); ++i) numbers[i] = numbers[kept[i]];
  numbers.resize(kept.size());
}

}  // namespace

JoinSearch::JoinSearch(wire::Operator::Join::Search::Reader plan, Goal goal, size_t probe_width,
                       const Group& group)
    : plan_(plan),
      goal_(goal),
      probe_width_(probe_width),
      group_(group),
      probe_keys_(plan.getProbeKeys()),
      build_keys_(plan.getBuildKeys()),
      nulls_match_(read_numbers(plan.getNullsMatch())),
      residual_(plan.getResidual()),
      residual_columns_(residual_.columns()) {
  if (plan.hasRange()) range_.emplace(plan.getRange(), group);
  if (plan.hasSecondRange()) second_range_.emplace(plan.getSecondRange(), group);
}

void JoinSearch::use(Batch build) {
  build_ = std::move(build);
  table_.reset();
  second_values_ = {};
  grades_ = {};
  restart();
}

void JoinSearch::restart() {
  if (goal_ == Goal::build_rows || !table_) sieve_.reset();
  listed_keys_.clear();
  probe_ = {};
  next_row_ = 0;
}

void JoinSearch::make_table() {
  Batch columns{build_keys_.evaluate(build_, group_), build_.rows};
  if (range_) columns.columns.push_back(range_->values_of(build_));
  if (second_range_) columns.columns.push_back(second_range_->values_of(build_));
  const JoinTable& table = table_.emplace(std::move(columns), nulls_match_, group_.cancellation);
  if (!second_range_ || table.is_unique) return;
  const Vector& values = table.values[1];
  const auto order = sort_order(std::array{SortKey{values}}, values.size, group_.cancellation);
  second_values_ = order ? take(values, *order) : values;
  grades_.resize(values.size);
  const bool upper = second_range_->starts_with_upper_bound();
  for (size_t i = 0; i < values.size; ++i)
    grades_[order ? (*order)[i] : i] = static_cast<int32_t>(upper ? values.size - 1 - i : i);
}

Buffer<int32_t> JoinSearch::probe_ids() {
  const std::vector<Vector> keys = probe_keys_.evaluate(probe_, group_);
  for (size_t k = 0; k < keys.size(); ++k) {
    const uint8_t* valid = keys[k].valid.get();
    if (valid && !nulls_match_[k] && !std::memchr(valid, 1, keys[k].held())) return {};
  }
  if (!table_) make_table();
  if (table_->keys.size() == 0) return {};
  Buffer<int32_t> ids(probe_.rows);
  table_->keys.find(keys, probe_.rows, ids.data());
  return ids;
}

std::optional<Buffer<int32_t>> JoinSearch::start(Batch probe) {
  probe_ = std::move(probe);
  next_row_ = probe_.rows;
  Buffer<int32_t> ids = probe_ids();
  if (ids.empty()) return Buffer<int32_t>(probe_.rows, no_row);
  const JoinTable& table = *table_;
  if (table.is_unique) {
    if (range_) range_->drop_outside(table.values[0], probe_, ids);
    if (second_range_) second_range_->drop_outside(table.values[1], probe_, ids);
    table.ids_to_rows(ids);
    if (has_residual()) drop_failing(ids);
    return ids;
  }
  if (plan_.getNearest()) {
    Buffer<int32_t> matches = range_->nearest(table.values[0], probe_, runs_of(ids));
    for (int32_t& match : matches) match = table.rows()[std::max(match, 0)] | (match >> 31);
    return matches;
  }
  if (goal_ == Goal::build_rows && !range_ && !has_residual()) {
    if (!keep_first_of_each_key(ids)) return ids;
  } else if (!sieve_ && (second_range_ || goal_ == Goal::build_rows)) {
    sieve_.emplace(second_range_ ? grades_ : Buffer<int32_t>(table.rows().size(), 0));
  }
  find_spans(ids);
  if (goal_ == Goal::probe_rows && !has_residual() && !sieve_) {
    for (size_t row = 0; row < ids.size(); ++row)
      ids[row] = spans_.begin[row] < spans_.end[row] ? table.rows()[0] : no_row;
    return ids;
  }
  next_row_ = 0;
  quota_ = goal_ == Goal::probe_rows ? 1 : SIZE_MAX;
  return std::nullopt;
}

bool JoinSearch::keep_first_of_each_key(Buffer<int32_t>& ids) {
  if (listed_keys_.empty()) listed_keys_.assign(table_->keys.size() + 1, 0);
  uint8_t* listed = listed_keys_.data() + 1;
  listed[no_row] = 1;
  bool any = false;
  for (int32_t& id : ids) {
    if (listed[id] != 0) {
      id = no_row;
    } else {
      listed[id] = 1;
      any = true;
    }
  }
  return any;
}

std::vector<SharedValues> JoinSearch::runs_of(RowList ids) const {
  Buffer<int32_t> firsts = run_starts(std::array{view_of(ids)}, ids.size(), ids.size());
  firsts.push_back(static_cast<int32_t>(ids.size()));
  const int32_t* starts = table_->starts();
  std::vector<SharedValues> runs(firsts.size() - 1);
  for (size_t i = 0; i < runs.size(); ++i)
    runs[i] = {firsts[i], firsts[i + 1], starts[ids[firsts[i]]], starts[ids[firsts[i]] + 1]};
  return runs;
}

void JoinSearch::find_spans(RowList ids) {
  if (range_) {
    spans_ = range_->find(table_->values[0], probe_, runs_of(ids));
  } else {
    spans_.begin.resize(ids.size());
    spans_.end.resize(ids.size());
    const int32_t* starts = table_->starts();
    for (size_t row = 0; row < ids.size(); ++row) {
      spans_.begin[row] = starts[ids[row]];
      spans_.end[row] = starts[ids[row] + 1];
    }
  }
  if (!sieve_) return;
  least_grades_.assign(ids.size(), 0);
  if (!second_range_) return;
  const auto count = static_cast<int32_t>(second_values_.size);
  const Spans allowed =
      second_range_->find(second_values_, probe_,
                          std::array{SharedValues{0, static_cast<int32_t>(ids.size()), 0, count}});
  for (size_t row = 0; row < ids.size(); ++row)
    least_grades_[row] = count - (allowed.end[row] - allowed.begin[row]);
}

Pairs JoinSearch::next() {
  Buffer<int32_t> positions;
  Pairs pairs = sieve_ ? list_sieved(positions) : list_spans();
  if (has_residual() && !pairs.probe.empty()) {
    const Buffer<int32_t> kept = Selection(test_residual(pairs.build, [&](uint32_t column) {
                                   return take(probe_.columns[column], pairs.probe);
                                 })).rows();
    keep(pairs.probe, kept);
    keep(pairs.build, kept);
    for (size_t i = 0; goal_ == Goal::build_rows && i < kept.size(); ++i)
      sieve_->remove(positions[kept[i]]);
  }
  if (goal_ != Goal::probe_rows) return pairs;
  // The rows that have no match yet go round again, and try more positions each time.
  for (const int32_t row : pairs.probe) spans_.begin[row] = spans_.end[row];
  if (done() && spans_.begin != spans_.end) {
    next_row_ = 0;
    quota_ *= 4;
  }
  return pairs;
}

Pairs JoinSearch::list_spans() {
  // Matches are copied a block at a time, past their end, so that their number is seldom a branch.
  constexpr size_t block = 8;
  static_assert(block * sizeof(int32_t) <= block_padding_bytes);
  Pairs pairs{Buffer<int32_t>(batch_rows), Buffer<int32_t>(batch_rows)};
  const int32_t* rows = table_->rows().data();
  int32_t* begin = spans_.begin.data();
  const int32_t* end = spans_.end.data();
  size_t count = 0;
  size_t row = next_row_;
  for (const size_t quota = quota_, row_count = probe_.rows; row < row_count; ++row) {
    const int32_t* matches = rows + begin[row];
    const size_t wanted = std::min<size_t>(end[row] - begin[row], quota);
    const size_t taken = std::min(wanted, batch_rows - count);
    size_t at = 0;
    do {
      std::fill_n(pairs.probe.data() + count + at, block, static_cast<int32_t>(row));
      std::memcpy(pairs.build.data() + count + at, matches + at, block * sizeof(int32_t));
    } while ((at += block) < taken);
    count += taken;
    begin[row] += static_cast<int32_t>(taken);
    if (taken < wanted) break;
  }
  next_row_ = row;
  pairs.probe.resize(count);
  pairs.build.resize(count);
  return pairs;
}

Pairs JoinSearch::list_sieved(Buffer<int32_t>& positions) {
  const bool removes = goal_ == Goal::build_rows && !has_residual();
  const RowList rows = table_->rows();
  Pairs pairs;
  for (; next_row_ < probe_.rows; ++next_row_) {
    int32_t& at = spans_.begin[next_row_];
    const int32_t end = spans_.end[next_row_];
    for (size_t taken = 0; taken < quota_; ++taken, ++at) {
      if (positions.size() == batch_rows) return pairs;
      at = sieve_->next(at, end, least_grades_[next_row_]);
      if (at == end) break;
      positions.push_back(at);
      pairs.probe.push_back(static_cast<int32_t>(next_row_));
      pairs.build.push_back(rows[at]);
      if (removes) sieve_->remove(at);
    }
  }
  return pairs;
}

template <class ProbeColumn>
Vector JoinSearch::test_residual(RowList build_rows, const ProbeColumn& probe_column) {
  Batch both{std::vector<Vector>(probe_width_ + build_.columns.size()), build_rows.size()};
  for (const uint32_t column : residual_columns_) {
    both.columns.at(column) = column < probe_width_
                                  ? probe_column(column)
                                  : take(build_.columns[column - probe_width_], build_rows);
  }
  return is_known_to_be(residual_.evaluate(both, group_).at(0), true);
}

void JoinSearch::drop_failing(Buffer<int32_t>& matches) {
  const Matched candidates(matches);
  if (candidates.first_rows.size() == 0) return;
  const Vector passes = test_residual(candidates.second_rows(), [&](uint32_t column) {
    return candidates.first_rows.apply(probe_.columns[column]);
  });
  const Buffer<int32_t> rows = candidates.first_rows.rows();
  for (const int32_t failed : Selection(is_known_to_be(passes, false)).rows())
    matches[rows[failed]] = no_row;
}

}  // namespace weft
