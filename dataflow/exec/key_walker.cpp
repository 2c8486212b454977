#include "dataflow/exec/key_walker.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "codecs/gather.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "dataflow/exec/key_runs.hpp"
#include "dataflow/exec/key_words.hpp"
#include "dataflow/exec/sort_order.hpp"

namespace weft {
namespace {

constexpr size_t rows_at_once = 4 * batch_rows;

}  // namespace

Buffer<int32_t> key_starts(const Batch& keys) {
  Buffer<int32_t> starts = run_starts(keys.columns, keys.rows, keys.rows);
  const auto is_exact = [](const Vector& key) {
    const Layout layout = key.type.layout();
    return key.constant || (!key.valid && (layout == Layout::i32 || layout == Layout::i64));
  };
  if (starts.size() < 2 || std::ranges::all_of(keys.columns, is_exact)) return starts;
  // Equal keys may be held differently, so the runs are compared again by value.
  const Batch heads = take(keys, starts);
  const Buffer<int32_t> distinct =
      run_starts(KeyWords().of(heads.columns, KeyWords::Use::adding), heads.rows, heads.rows);
  for (size_t i = 0; i < distinct.size(); ++i) starts[i] = starts[distinct[i]];
  starts.resize(distinct.size());
  return starts;
}

KeyWalker::KeyWalker(const std::vector<Operator*>& inputs, size_t key_count,
                     Cancellation cancellation)
    : key_columns_(key_count), cancellation_(std::move(cancellation)) {
  for (Operator* input : inputs) inputs_.push_back({input});
  std::iota(key_columns_.begin(), key_columns_.end(), 0);
}

KeyWalker::KeyWalker(Operator& input, std::vector<uint32_t> key_columns, Cancellation cancellation)
    : inputs_{{&input}},
      key_columns_(std::move(key_columns)),
      cancellation_(std::move(cancellation)) {}

GroupKey KeyWalker::key_at(const Batch& rows, size_t row) const {
  GroupKey key;
  for (const uint32_t column : key_columns_) key.push_back(encode_key(rows.columns[column], row));
  return key;
}

KeyWalker::Input* KeyWalker::slowest() {
  Input* found = nullptr;
  for (Input& input : inputs_) {
    if (!input.ended && (!found || input.last < found->last)) found = &input;
  }
  return found;
}

std::optional<KeyRuns> KeyWalker::step() {
  Input& pulled = *slowest();
  std::optional<Batch> batch = pulled.source->next();
  pulled.ended = !batch;
  if (batch && batch->rows == 0) return std::nullopt;
  if (batch) {
    GroupKey first = key_at(*batch, 0);
    if (!least_held_ || first < *least_held_) least_held_ = std::move(first);
    const auto before = std::exchange(pulled.last, key_at(*batch, batch->rows - 1));
    pulled.last_rows = before == pulled.last ? pulled.last_rows + batch->rows : 1;
    if (pulled.last_rows > largest_rows_)
      std::tie(largest_key_, largest_rows_) = std::tie(*pulled.last, pulled.last_rows);
    pulled.held.add(std::move(*batch));
    if (pulled.held.rows() > limits::rows_held)
      throw error(ErrorKind::resources, "one key passes the limit of {} rows", limits::rows_held);
  }
  // Every key below the slowest input's last is whole.
  const Input* bound = slowest();
  done_ = !bound;
  size_t held_rows = 0;
  for (const Input& input : inputs_) held_rows += input.held.rows();
  if (bound && (held_rows < rows_at_once || !(least_held_ < bound->last))) return std::nullopt;
  std::vector<Batch> whole;
  for (Input& input : inputs_) {
    const Batch held = input.held.take(input.source->types());
    const auto rows = std::views::iota(size_t{0}, held.rows);
    const size_t count = !bound ? held.rows : std::ranges::partition_point(rows, [&](size_t row) {
                                                return key_at(held, row) < bound->last;
                                              }) - rows.begin();
    whole.push_back(held.slice(0, count));
    input.held.add(held.slice(count, held.rows - count));
  }
  if (bound) least_held_ = bound->last;
  return line_up(std::move(whole));
}

std::string KeyWalker::largest_key() const {
  std::string key;
  for (size_t k = 0; k < largest_key_.size(); ++k) {
    const Type type = inputs_[0].source->types().at(key_columns_[k]);
    key += (k == 0 ? " of the key " : ", ") + value_literal(decode_key(largest_key_[k], type), 0);
  }
  return fmt::format("at least {}{}", counted(largest_rows_, "row"), key);
}

KeyRuns KeyWalker::line_up(std::vector<Batch> rows) const {
  KeyRuns runs{.rows = std::move(rows)};
  std::vector<Batch> heads;
  for (const Batch& input : runs.rows) {
    const Batch keys = input.pick(key_columns_);
    Buffer<int32_t>& starts = runs.starts.emplace_back(key_starts(keys));
    heads.push_back(take(keys, starts));
    starts.push_back(static_cast<int32_t>(input.rows));
  }
  runs.keys = concatenate(std::move(heads));
  if (inputs_.size() == 1) return runs;

  // The first rows of all the inputs' runs, sorted together, give each run the number of its key.
  std::vector<SortKey> by;
  for (const Vector& column : runs.keys.columns) by.push_back({column});
  const std::optional<Buffer<int32_t>> order = sort_order(by, runs.keys.rows, cancellation_);
  const Batch sorted = order ? take(runs.keys, *order) : runs.keys;
  const Buffer<int32_t> firsts = key_starts(sorted);
  Buffer<int32_t> key_of(sorted.rows);
  for (size_t row = 0, next = 0; row < sorted.rows; ++row) {
    next += next < firsts.size() && static_cast<size_t>(firsts[next]) == row;
    key_of[order ? (*order)[row] : row] = static_cast<int32_t>(next - 1);
  }
  runs.keys = take(sorted, firsts);
  const int32_t* key = key_of.data();
  for (Buffer<int32_t>& starts : runs.starts) {
    Buffer<int32_t> sizes(firsts.size() + 1, 0);
    for (size_t run = 0; run + 1 < starts.size(); ++run)
      sizes[*key++] = starts[run + 1] - starts[run];
    std::exclusive_scan(sizes.begin(), sizes.end(), sizes.begin(), 0);
    starts = std::move(sizes);
  }
  return runs;
}

}  // namespace weft
