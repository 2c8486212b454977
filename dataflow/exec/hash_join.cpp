#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/memory_purpose.hpp"
#include "codecs/names.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/bands.hpp"
#include "dataflow/exec/join_search.hpp"
#include "dataflow/exec/overflow.hpp"
#include "dataflow/function/kernel.hpp"

namespace weft {
namespace {

using Kind = wire::Operator::Join::Kind;

/// What a row has found. It keeps the greatest.
constexpr uint8_t nothing = 0, unknown = 1, match = 2;

/// What a table needs for each row, besides the row.
constexpr size_t table_row_bytes = 24;

OperatorPtr make_at(Blueprint& blueprint, Overflow::Level level);

/// Every kind of join, with a table of the second child, the build side. A cross join is one with
/// no keys. With one search, rows come out in the order of the probe side, and build rows that are
/// given for having a match or for having none come last.
/// If both sides ascend in one of the keys, it works in bands. If it has keys, a build side that it
/// may not hold overflows, with the rest of the probe side.
class HashJoin final : public Operator {
 public:
  HashJoin(Blueprint& blueprint, Overflow::Level level)
      : Operator(blueprint),
        whole_plan_(blueprint.plan),
        level_(level),
        plan_(blueprint.plan.getJoin()),
        kind_(plan_.getKind()),
        keep_(read_numbers(plan_.getKeep())),
        probe_width_(child(0).types().size()),
        gives_pairs_(kind_ != Kind::SEMI && kind_ != Kind::ANTI && kind_ != Kind::MARK),
        watches_probe_(kind_ == Kind::FULL || (kind_ != Kind::INNER && !plan_.getMirrored())),
        watches_build_(kind_ == Kind::FULL || (kind_ != Kind::INNER && plan_.getMirrored())) {
    const auto goal = gives_pairs_     ? JoinSearch::Goal::every_pair
                      : watches_probe_ ? JoinSearch::Goal::probe_rows
                                       : JoinSearch::Goal::build_rows;
    for (const auto search : plan_.getSearches())
      searches_.emplace_back(search, goal, probe_width_, group_);
    if (searches_.empty()) throw Error(ErrorKind::damaged, "a join has no search");
    if (!level.is_numbered) return;
    for (uint32_t& column : keep_) column += column >= probe_width_;
    keep_.push_back(probe_width_++);
  }

  std::optional<Batch> next() override {
    const MemoryPurpose purpose([this] {
      return "the join's table of " + counted(build_ ? build_->rows : build_rows_.rows(), "row");
    });
    switch (phase_) {
      case Phase::spilling_build: return spill_from(1, Phase::spilling_probe), Batch{};
      case Phase::spilling_probe: return spill_from(0, Phase::overflowed), Batch{};
      case Phase::overflowed: return overflow_->next();
      case Phase::building: return build(), Batch{};
      case Phase::probing: return probe();
      case Phase::searching: return search();
      case Phase::ending: break;
    }
    if (watches_build_ && ended_rows_ < build_->rows) {
      const size_t first = ended_rows_;
      ended_rows_ = std::min(first + batch_rows, build_->rows);
      return by_findings(build_->slice(first, ended_rows_ - first), probe_width_,
                         build_findings_.data() + first);
    }
    if (!band_end_ || (probe_ended_ && !watches_build_)) return std::nullopt;
    drop_table();
    phase_ = Phase::building;
    return Batch{};
  }

 private:
  enum class Phase : uint8_t {
    building,
    probing,
    searching,
    ending,
    spilling_build,
    spilling_probe,
    overflowed
  };

  /// Takes one batch of the build side, until it has a whole band or all the rows.
  void build() {
    if (!build_) {
      std::optional<Batch> batch = child(1).next();
      band_end_.reset();
      if (batch && batch->rows != 0 && plan_.hasAscending() &&
          build_rows_.rows() + batch->rows >= band_rows) {
        const uint32_t key = plan_.getAscending().getBuild();
        if (std::optional<Batch> head = split_before_last_key(*batch, key)) {
          build_rows_.add(std::move(*head));
          band_end_ = encode_key(batch->columns[key]);
        }
      }
      if (!batch || band_end_) build_ = build_rows_.take(child(1).types());
      if (batch) build_rows_.add(std::move(*batch));
      if (!build_ && should_overflow()) start_overflow();
      if (!build_) return;
      for (JoinSearch& search : searches_) search.use(*build_);
    }
    if (watches_build_) build_findings_.assign(build_->rows, nothing);
    ended_rows_ = 0;
    const bool is_futile =
        build_->rows == 0 && !band_end_ && (!watches_probe_ || kind_ == Kind::SEMI);
    phase_ = probe_ended_ || is_futile ? Phase::ending : Phase::probing;
  }

  bool should_overflow() const {
    // It may hold twice what others do, since both its sides would have to be spilled.
    return (build_rows_.byte_count() + build_rows_.rows() * table_row_bytes) / 2 >
               holding_bytes(group_) &&
           level_.may_overflow && !plan_.getSharedBuild() && searches_.size() == 1 &&
           plan_.getSearches()[0].getNullsMatch().size() != 0;
  }

  void start_overflow() {
    overflow_.emplace(whole_plan_, group_, level_, gives_pairs_ || watches_probe_, make_at,
                      std::vector{child(0).types(), child(1).types()});
    Slicer held(build_rows_.take({}));
    while (const std::optional<Batch> rows = held.next()) spill(1, *rows);
    spill(0, std::exchange(unprobed_, {}));
    phase_ = Phase::spilling_build;
  }

  void spill_from(size_t side, Phase after) {
    const std::optional<Batch> rows = side == 0 && probe_ended_ ? std::nullopt : child(side).next();
    if (rows) return spill(side, *rows);
    phase_ = after;
  }

  void spill(size_t side, const Batch& rows) {
    if (rows.rows != 0) overflow_->add(side, rows, searches_[0].keys_of(rows, side == 1));
  }

  Batch probe() {
    if (unprobed_.rows == 0) {
      std::optional<Batch> batch = child(0).next();
      probe_ended_ = !batch;
      if (probe_ended_) phase_ = Phase::ending;
      if (!batch || batch->rows == 0) return {};
      unprobed_ = std::move(*batch);
    }
    const size_t in_band =
        band_end_ ? rows_below(unprobed_.columns.at(plan_.getAscending().getProbe()), *band_end_)
                  : unprobed_.rows;
    phase_ = in_band == 0 ? Phase::ending : Phase::searching;
    if (in_band == 0) return {};
    probe_ = split_off(unprobed_, in_band);
    if (watches_probe_) probe_findings_.assign(probe_.rows, nothing);
    search_ = 0;
    return search();
  }

  Batch search() {
    JoinSearch& search = searches_[search_];
    const bool is_last = search_ + 1 == searches_.size();
    const uint8_t finding = search.finds_unknown() ? unknown : match;
    const auto matches = search.done() ? search.start(probe_) : std::nullopt;
    const size_t first_row = matches ? 0 : search.finished_rows();
    Pairs pairs;
    Batch rows;
    if (matches && (!gives_pairs_ || searches_.size() == 1)) {
      note_matches(*matches, finding);
      if (gives_pairs_) rows = join_one_to_one(keep_, probe_, *build_, *matches, watches_probe_);
    } else {
      pairs = matches ? pairs_of(*matches) : search.next();
      if (watches_probe_) note(probe_findings_, pairs.probe, finding);
      if (watches_build_) note(build_findings_, pairs.build, finding);
      if (gives_pairs_) rows = output(std::move(pairs), first_row, is_last && watches_probe_);
    }
    if (!search.done()) return rows;
    ++search_;
    if (!is_last) return rows;
    phase_ = Phase::probing;
    return !gives_pairs_ && watches_probe_ ? by_findings(probe_, 0, probe_findings_.data()) : rows;
  }

  static Pairs pairs_of(RowList matches) {
    const Matched matched(matches);
    return {matched.first_rows.rows(),
            {matched.second_rows().begin(), matched.second_rows().end()}};
  }

  void note(Buffer<uint8_t>& findings, RowList rows, uint8_t finding) const {
    uint8_t* found = findings.data();
    uint8_t earlier = nothing;
    for (const int32_t row : rows) {
      earlier |= found[row];
      found[row] = std::max(found[row], finding);
    }
    if (kind_ == Kind::SINGLE && earlier != nothing) {
      throw Error(ErrorKind::data, "a subquery that is used as a value gives more than one row",
                  "aggregate its rows, or give it LIMIT 1", read_location(plan_.getLocation()));
    }
  }

  void note_matches(RowList matches, uint8_t finding) {
    if (watches_build_) note(build_findings_, Matched(matches).second_rows(), finding);
    if (!watches_probe_ || gives_pairs_) return;
    simd::for_each(matches.size(),
                   [finding, in = matches.data(), found = probe_findings_.data()](size_t row) {
                     found[row] = std::max(found[row], in[row] == no_row ? nothing : finding);
                   });
  }

  Batch output(Pairs pairs, size_t first_row, bool adds_unmatched) const {
    if (adds_unmatched) pairs = with_unmatched(pairs, first_row);
    return joined_rows(
        keep_, probe_width_,
        [&](uint32_t column) { return take(probe_.columns[column], pairs.probe); }, *build_,
        pairs.build, adds_unmatched);
  }

  /// Adds, each in its place, the probe rows from `first_row` that are finished and found no match.
  Pairs with_unmatched(const Pairs& pairs, size_t first_row) const {
    const size_t end_row = searches_[search_].finished_rows();
    const size_t most = pairs.probe.size() + end_row - first_row + 1;
    Pairs result{Buffer<int32_t>(most), Buffer<int32_t>(most)};
    size_t count = 0;
    auto row = static_cast<int32_t>(first_row);
    const auto add_unmatched_before = [&](int32_t end) {
      for (; row < end; count += probe_findings_[row++] == nothing) {
        result.probe[count] = row;
        result.build[count] = no_row;
      }
    };
    for (size_t i = 0; i < pairs.probe.size(); ++i, ++count) {
      add_unmatched_before(pairs.probe[i]);
      row = pairs.probe[i] + 1;
      result.probe[count] = pairs.probe[i];
      result.build[count] = pairs.build[i];
    }
    add_unmatched_before(static_cast<int32_t>(end_row));
    result.probe.resize(count);
    result.build.resize(count);
    return result;
  }

  /// What the kind makes of one side's rows, once all their matches are known. Its columns start at
  /// `first_column` among those of both.
  Batch by_findings(const Batch& rows, size_t first_column, const uint8_t* findings) const {
    const auto where = [&](uint8_t wanted, bool holds) {
      return map_values<uint8_t, uint8_t>(
          types::boolean, {types::boolean, false, rows.rows, {std::shared_ptr<void>(), findings}},
          [=](uint8_t found) { return (found == wanted) == holds; });
    };
    std::optional<Selection> kept;
    if (kind_ != Kind::MARK) kept.emplace(where(match, kind_ == Kind::SEMI));
    Batch batch{{}, kept ? kept->size() : rows.rows};
    for (const uint32_t column : keep_) {
      if (column >= first_column && column - first_column < rows.columns.size()) {
        const Vector& own = rows.columns[column - first_column];
        batch.columns.push_back(kept ? kept->apply(own) : own);
      } else if (kept) {
        const size_t at = batch.columns.size();
        batch.columns.push_back(
            null_constant(at < types().size() ? types()[at] : types::int64, batch.rows));
      } else {
        Vector& mark = batch.columns.emplace_back(where(match, true));
        if (!std::memchr(findings, unknown, rows.rows)) continue;
        const Vector known = where(unknown, false);
        mark.valid = {known.values, known.data<uint8_t>()};
      }
    }
    return batch;
  }

  void drop_table() {
    build_.reset();
    for (JoinSearch& search : searches_) search.use({});
  }

  void clear() override {
    if (!plan_.getSharedBuild()) drop_table();
    for (JoinSearch& search : searches_) search.restart();
    phase_ = Phase::building;
    overflow_.reset();
    band_end_.reset();
    build_rows_ = {};
    unprobed_ = probe_ = {};
    probe_ended_ = false;
  }

  wire::Operator::Reader whole_plan_;
  Overflow::Level level_;
  wire::Operator::Join::Reader plan_;
  Kind kind_;
  std::vector<uint32_t> keep_;
  size_t probe_width_;
  bool gives_pairs_;
  /// Whether it matters which of a side's rows find a match.
  bool watches_probe_;
  bool watches_build_;
  std::vector<JoinSearch> searches_;

  Phase phase_ = Phase::building;
  Collector build_rows_;
  std::optional<Batch> build_;
  /// The table has the keys below this; if unset, all the rest.
  std::optional<std::string> band_end_;
  Buffer<uint8_t> build_findings_;
  size_t ended_rows_ = 0;  ///< How many build rows have been judged by their findings.
  Batch unprobed_;
  bool probe_ended_ = false;
  Batch probe_;  ///< Rows whose matches are being listed.
  Buffer<uint8_t> probe_findings_;
  size_t search_ = 0;
  std::optional<Overflow> overflow_;
};

OperatorPtr make_at(Blueprint& blueprint, Overflow::Level level) {
  return std::make_unique<HashJoin>(blueprint, level);
}

}  // namespace

OperatorPtr make_hash_join(Blueprint& blueprint) { return make_at(blueprint, {}); }

}  // namespace weft
