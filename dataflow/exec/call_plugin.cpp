#include <deque>

#include <fmt/ranges.h>

#include "codecs/arrow_c_data.hpp"
#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "codecs/gather.hpp"
#include "codecs/memory_purpose.hpp"
#include "codecs/parse_value.hpp"
#include "codecs/simd.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/evaluator.hpp"
#include "dataflow/exec/key_walker.hpp"
#include "dataflow/exec/side_collections.hpp"
#include "dataflow/function/negotiation.hpp"
#include "dataflow/function/plugin_crash.hpp"

namespace weft {
namespace {

std::string listed(std::span<const Vector> columns, size_t row) {
  std::vector<std::string> values;
  for (const Vector& column : columns) values.push_back(value_literal(column, row));
  return fmt::format(fmt::runtime(values.size() == 1 ? "{}" : "({})"), fmt::join(values, ", "));
}

/// The rows of a batch that a plugin names. If they are consecutive, taking them is a slice.
class Picked {
 public:
  Picked(const int32_t* rows, size_t count, size_t available) : rows_(rows, count) {
    if (!rows) throw Error(ErrorKind::data, "a cursor or the keys are missing");
    const auto [least, greatest] = simd::extremes(rows, count);
    if (least < no_row || greatest >= static_cast<int64_t>(available))
      throw Error(ErrorKind::data, "it names a row or a key that it was not given");
    any_missing_ = least == no_row;
    consecutive_ = !any_missing_ && !simd::any(count, [rows](size_t i) {
      return rows[i] != rows[0] + static_cast<int32_t>(i);
    });
  }

  bool any_missing() const { return any_missing_; }
  Vector from(const Vector& column) const {
    if (consecutive_) return column.slice(rows_[0], rows_.size());
    return any_missing_ ? take_or_null(column, rows_) : take(column, rows_);
  }

 private:
  RowList rows_;
  bool any_missing_;
  bool consecutive_;
};

/// Copies the columns that a plugin has computed, which must be just those of `schema`.
Batch computed_columns(const WeftOutput& output, const Schema& schema) {
  if (output.row_count < 0 || output.row_count > INT32_MAX)
    throw Error(ErrorKind::data, "their count is out of range");
  if (output.column_count > std::ssize(schema))
    throw Error(ErrorKind::data, "there are too many columns");
  Batch batch{{}, static_cast<size_t>(output.row_count)};
  for (const Field& field : schema) {
    if (std::ssize(batch.columns) >= output.column_count)
      throw error(ErrorKind::data, "the column {} is missing", field.name);
    batch.columns.push_back(
        copy_of_column(output.columns[batch.columns.size()], field.type, batch.rows));
  }
  return batch;
}

/// Runs one instance of a plugin function on each group. The columns of each child are its keys,
/// then what the function reads, and then what is copied to the output.
class CallPlugin final : public Operator, private WeftCall {
 public:
  CallPlugin(const CallPlugin&) = delete;
  CallPlugin& operator=(const CallPlugin&) = delete;
  explicit CallPlugin(Blueprint& blueprint)
      : Operator(blueprint),
        WeftCall{},
        plan_(blueprint.plan.getCallPlugin()),
        library_(plan_.getContract().getPlace(), plan_.getContract().getPlugin()),
        function_(library_.function(view(plan_.getContract().getFunction()))),
        group_key_(plan_.getGroupKey()),
        describe_key_([this] { return at_key(); }) {
    for (size_t input = 0; input < child_count(); ++input) {
      if (!is_dimension(input)) streamed_.push_back(&child(input));
    }
    method = plan_.getMethod();
    offer_imdc_calls();
    emit = [](WeftCall* call, const WeftOutput* output) {
      return guarded(call, [&](CallPlugin& self) { self.take_output(*output); });
    };
    fail = [](WeftCall* call, const char* message) {
      return guarded(call, [&](CallPlugin& self) {
        throw error(ErrorKind::data, "{} failed: {}", self.whereabouts(), message ? message : "");
      });
    };
  }

  std::optional<Batch> next() override {
    if (output_.empty() && !ended_) located(location_, [&] { step(); });
    if (output_.empty()) return ended_ ? std::nullopt : std::optional(Batch{});
    std::optional<Batch> rows = output_.front().next();
    if (output_.front().done()) output_.pop_front();
    return rows;
  }

 private:
  bool is_dimension(size_t input) const {
    return plan_.getContract().getInputs()[input].getKind() == WEFT_DIMENSION;
  }

  void step() {
    if (rows_.size() < child_count()) return read_dimension(rows_.size());
    if (!agreement_) {
      who_ = "the " + in_group();
      agreement_ = renegotiate(library_, plan_.getContract(), who_);
      for (size_t input = 0; input < child_count(); ++input) {
        if (is_dimension(input)) share(input, rows_[input], nullptr);
      }
      if (plan_.getKeyed()) walker_.emplace(streamed_, plan_.getKeyCount(), group_.cancellation);
    }
    if (walker_ && !walker_->done()) {
      const MemoryPurpose purpose(
          [this] { return who_ + ", with " + walker_->largest_key() + ","; });
      std::optional<KeyRuns> runs = walker_->step();
      if (runs && runs->keys.rows == 0 && plan_.getCallsOnNoRows())
        runs = one_key(std::move(runs->rows));
      if (runs && runs->keys.rows != 0) invoke(function_.operate, *runs);
      return;
    }
    if (std::optional<Batch> batch = walker_ ? std::nullopt : streamed_.front()->next()) {
      if (batch->rows != 0) invoke(function_.operate, one_key({std::move(*batch)}));
      return;
    }
    if (function_.drain) invoke(function_.drain, no_keys());
    if (agreement_->terms.session_scope) collections_.hand_to(*group_.output);
    ended_ = true;
  }

  void read_dimension(size_t input) {
    if (is_dimension(input) && dimension_.pull(child(input))) return;
    rows_.push_back(dimension_.take(child(input).types()));
  }

  static KeyRuns one_key(std::vector<Batch> rows) {
    KeyRuns runs{{{}, 1}, std::move(rows)};
    for (const Batch& input : runs.rows)
      runs.starts.push_back({0, static_cast<int32_t>(input.rows)});
    return runs;
  }

  KeyRuns no_keys() const {
    KeyRuns runs{empty_batch(std::span(streamed_.front()->types()).first(plan_.getKeyCount()))};
    for (const Operator* input : streamed_) {
      runs.rows.push_back(empty_batch(input->types()));
      runs.starts.push_back({0});
    }
    return runs;
  }

  void share(size_t input, Batch rows, const int32_t* key_starts) {
    const auto first = rows.columns.begin() + (key_starts ? plan_.getKeyCount() : 0);
    exported_.resize(child_count());
    views_.resize(child_count());
    exported_[input] = std::make_unique<ExportedRows>(
        Batch{{first, first + std::ssize(agreement_->terms.inputs[input].reads)}, rows.rows});
    views_[input] = exported_[input]->rows(key_starts);
    rows_[input] = std::move(rows);
  }

  void invoke(int32_t (*entry)(void*, WeftCall*), const KeyRuns& runs) {
    for (size_t input = 0, next = 0; input < child_count(); ++input) {
      if (is_dimension(input)) continue;
      share(input, runs.rows[next], runs.starts[next].data());
      ++next;
    }
    keys_ = runs.keys;
    key_count = static_cast<int32_t>(keys_.rows);
    inputs = views_.data();
    current_key = -1;
    const InsidePlugin inside(who_, &describe_key_);
    const int32_t status = entry(agreement_->instance.get(), this);
    if (failure_) throw Error(*failure_);
    if (status != 0) throw error(ErrorKind::data, "{} failed, and gave no reason", whereabouts());
  }

  /// No exception may cross the border. The first is kept, to be thrown on the way back.
  template <class Work>
  static int32_t guarded(WeftCall* call, const Work& work) noexcept {
    auto& self = *static_cast<CallPlugin*>(call);
    try {
      if (!self.failure_) work(self);
    } catch (...) {
      self.failure_ = Error::current();
    }
    return self.failure_ ? -1 : 0;
  }

  /// Like `guarded`, for a request that the plugin may have got wrong.
  template <class Work>
  static int32_t on_request(WeftCall* call, const Work& work) noexcept {
    return guarded(call, [&](CallPlugin& self) {
      try {
        work(self.collections_);
      } catch (const Error& why) {
        throw error(why.kind(), "{} failed: {}", self.whereabouts(), why.cause());
      }
    });
  }

  static std::string name_from(const char* text) {
    if (!text || !is_utf8(text))
      throw Error(ErrorKind::data, "it passed a name that is NULL or not UTF-8");
    return text;
  }

  void offer_imdc_calls() {
    create_imdc = [](WeftCall* call, const char* name, int32_t count, const WeftColumn* columns,
                     int64_t memory_mb) {
      int32_t handle = -1;
      on_request(call, [&](SideCollections& all) {
        Schema schema;
        for (int32_t i = 0; i < count; ++i)
          schema.push_back({name_from(columns[i].name),
                            type_laid_out(name_from(columns[i].type).c_str(), columns[i].layout)});
        handle = all.create(name_from(name), std::move(schema), imdc_bytes_of(memory_mb));
      });
      return handle;
    };
    append_imdc = [](WeftCall* call, int32_t handle, const WeftOutput* output) {
      return on_request(call, [&](SideCollections& all) {
        all.append(handle, computed_columns(*output, all.schema_of(handle)));
      });
    };
    finalise_imdc = [](WeftCall* call, int32_t handle, const WeftRows** rows) {
      return on_request(call, [&](SideCollections& all) { *rows = all.finalise(handle); });
    };
    remove_imdc = [](WeftCall* call, const char* name) {
      return on_request(call, [&](SideCollections& all) { all.remove(name_from(name)); });
    };
  }

  void take_output(const WeftOutput& output) {
    group_.cancellation.check();
    try {
      if (output.row_count != 0) output_.emplace_back(assembled(output));
    } catch (const Error& misfit) {
      if (misfit.kind() != ErrorKind::data) throw;
      throw error(ErrorKind::data, "{} gave rows that do not fit its declared schema: {}",
                  whereabouts(), misfit.cause());
    }
  }

  Batch assembled(const WeftOutput& output) const {
    const Terms& terms = agreement_->terms;
    Schema declared;
    for (const Terms::Output& column : terms.outputs) {
      if (column.kind == Terms::Output::Kind::computed) declared.push_back(column.field);
    }
    Batch batch = computed_columns(output, declared);
    const std::vector<Vector> computed = std::exchange(batch.columns, {});
    std::vector<Picked> cursors;
    for (const uint32_t input : terms.cursors)
      cursors.emplace_back(output.cursors ? output.cursors[cursors.size()] : nullptr, batch.rows,
                           rows_[input].rows);
    if (terms.keeps != 0 && !cursors.empty() && cursors[0].any_missing())
      throw Error(ErrorKind::data, "it promised that each is a row of its input");
    std::optional<Picked> keys;
    for (const auto column : plan_.getOutputs()) {
      if (column.isKey() && !keys) keys.emplace(output.keys, batch.rows, keys_.rows);
      batch.columns.push_back(
          column.isComputed() ? computed.at(column.getComputed())
          : column.isKey()
              ? keys->from(keys_.columns.at(column.getKey()))
              : cursors.at(column.getCursor())
                    .from(rows_[terms.cursors[column.getCursor()]].columns.at(column.getCopy())));
    }
    return batch;
  }

  /// The function, its plugin and the group.
  std::string in_group() {
    std::string text =
        fmt::format("{}, in group {}", library_.title_of(function_.name), group_.index);
    if (group_key_.result_count() != 0)
      text += fmt::format(" ({})", listed(group_key_.evaluate({{}, 1}, group_), 0));
    return text;
  }

  std::string at_key() const {
    const int32_t key = current_key;
    if (keys_.columns.empty() || key < 0 || key >= key_count) return "";
    return " at the key " + listed(keys_.columns, key);
  }

  std::string whereabouts() { return in_group() + at_key() + ','; }

  void clear() override {
    agreement_.reset();
    collections_ = {};
    walker_.reset();
    exported_.clear();
    rows_.clear();
    output_.clear();
    dimension_ = {};
    keys_ = {};
    ended_ = false;
  }

  wire::Operator::CallPlugin::Reader plan_;
  Location location_ = read_location(plan_.getLocation());
  PluginCode library_;
  const WeftFunction& function_;
  Evaluator group_key_;
  std::string who_;  ///< Ready beforehand, since a crash may leave no heap to write it with.
  std::function<std::string()> describe_key_;
  std::vector<Operator*> streamed_;  ///< The children that are not dimensions.

  Collector dimension_;
  std::vector<Batch> rows_;  ///< Of each input, in the present call.
  Batch keys_;
  std::vector<std::unique_ptr<ExportedRows>> exported_;
  std::vector<WeftRows> views_;
  SideCollections collections_;
  std::optional<Agreement> agreement_;  ///< After the rows, which its instance may point into.
  std::optional<KeyWalker> walker_;
  std::deque<Slicer> output_;
  std::optional<Error> failure_;
  bool ended_ = false;
};

}  // namespace

OperatorPtr make_call_plugin(Blueprint& blueprint) {
  return std::make_unique<CallPlugin>(blueprint);
}

}  // namespace weft
