#include "dataflow/exec/segment_reader.hpp"

#include <numeric>

#include "codecs/batch_bytes.hpp"
#include "codecs/gather.hpp"
#include "dataflow/exec/bands.hpp"
#include "dataflow/storage/segment_cache.hpp"
#include "dataflow/storage/table.hpp"

namespace weft {

namespace {

/// How many rows each entry must stand for. The parts of a split group need not all read the same
/// segments, so there may be about as many unions to make as there are segments.
size_t least_rows_per_entry(std::span<const Source> sources) {
  return std::max<size_t>(4, sources.front().place.hasSlice() ? sources.size() : 0);
}

}  // namespace

Vector SegmentRows::slice(size_t column, size_t first, size_t count) const {
  Vector own = rows.columns[column].slice(first, count);
  if (const Vector* translation = translations[column]) {
    const Vector common = take(*translation, {own.data<int32_t>(), own.held()});
    own.values = common.values;
    own.dictionary = common.dictionary;
  }
  return own;
}

Batch SegmentRows::slice(size_t first, size_t count) const {
  Batch batch{{}, count};
  for (size_t column = 0; column < rows.columns.size(); ++column)
    batch.columns.push_back(slice(column, first, count));
  return batch;
}

SegmentReader::SegmentReader(wire::Operator::Scan::Reader plan)
    : table_(view(plan.getTable())),
      columns_(read_numbers(plan.getColumns())),
      width_(columns_.size()),
      fills_(read_list(plan.getFills(), [](capnp::Data::Reader fill) {
        return fill.size() == 0 ? Vector{} : decode_vector(copy_bytes(fill));
      })) {
  for (const uint32_t id : plan.getMergeBy()) columns_.push_back(id);
}

Batch SegmentReader::read(SegmentCache& segments, wire::Task::Source::Reader source) const {
  const auto [first, count] = rows_wanted(segments, source);
  Batch rows = segments.read(source.getSegment(), columns_, table_, fills_);
  if (count != rows.rows) rows = rows.slice(first, count);
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i] == ordinal_column_id)
      rows.columns[i] = integer_constant(types::int32, source.getOrdinal()).repeat(0, count);
    if (columns_[i] != row_column_id) continue;
    Buffer<int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), static_cast<int32_t>(first));
    rows.columns[i] = vector_of(types::int32, std::move(numbers));
  }
  return rows;
}

std::vector<SegmentRows> SegmentReader::read_together(SegmentCache& segments,
                                                      std::span<const Source> sources,
                                                      size_t least_entries) {
  constexpr size_t most_bytes = size_t{64} << 20;
  std::vector<SegmentRows> all;
  size_t stored_rows = 0;
  for (const Source& source : sources) {
    SegmentRows& own = all.emplace_back(read(segments, source.place));
    own.keys.assign(own.rows.columns.begin() + static_cast<ptrdiff_t>(width_),
                    own.rows.columns.end());
    own.rows.columns.resize(width_);
    own.translations.resize(width_);
    stored_rows += source.place.getSegment().getRows();
  }
  std::vector<CommonDictionaries::Translations> used;
  for (size_t column = 0; all.size() > 1 && column < width_; ++column) {
    if (!all[0].rows.columns[column].dictionary) continue;
    std::vector<DictionaryPtr> dictionaries;
    size_t entries = 0;
    size_t bytes = 0;
    for (const SegmentRows& own : all) {
      const Dictionary& words = *dictionaries.emplace_back(own.rows.columns[column].dictionary);
      entries += words.size;
      bytes += words.byte_count() + words.size * sizeof(uint64_t);
    }
    if (entries < least_entries || entries * least_rows_per_entry(sources) > stored_rows ||
        bytes > most_bytes)
      continue;
    const auto& translations = *used.emplace_back(segments.common_dictionaries().of(dictionaries));
    for (size_t i = 0; i < all.size(); ++i) all[i].translations[column] = &translations[i];
  }
  translations_ = std::move(used);
  return all;
}

std::pair<size_t, size_t> SegmentReader::rows_wanted(SegmentCache& segments,
                                                     wire::Task::Source::Reader source) const {
  const wire::Place::Reader place = source.getSegment();
  if (!source.hasSlice()) return {0, place.getRows()};
  const auto slice = source.getSlice();
  if (slice.isRows()) return {slice.getRows().getFirst(), slice.getRows().getCount()};
  const auto keys = slice.getKeys();
  const Vector key = segments.read(place, std::array{keys.getColumn()}, table_).columns[0];
  const size_t first = rows_below(key, std::string(view(keys.getFrom())));
  const size_t end = keys.hasTo() ? rows_below(key, std::string(view(keys.getTo()))) : key.size;
  return {first, end - first};
}

}  // namespace weft
