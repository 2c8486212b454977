#include "codecs/parquet_pages.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <parquet/column_page.h>
#include <parquet/statistics.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/gather.hpp"
#include "codecs/hash.hpp"
#include "codecs/parquet_runs.hpp"
#include "codecs/simd.hpp"
#include "codecs/text_pool.hpp"

namespace weft {
namespace {

using parquet::Encoding;

constexpr size_t wanted_page_bytes = size_t{1} << 20;
/// A dictionary is used where its entries stand for so many rows each.
constexpr size_t least_rows_per_entry = 4;
constexpr size_t most_bound_bytes = 256;
constexpr int most_int32_digits = 9;

/// The values that are not NULL, with a small decimal in the 32 bits that the file has for it.
Vector stored_values(Vector column) {
  if (column.constant) {
    if (column.valid) column = column.slice(0, 0).flat();
  } else if (column.valid) {
    Buffer<int32_t> rows(column.size);
    size_t count = 0;
    for (size_t row = 0; row < column.size; ++row) {
      rows[count] = static_cast<int32_t>(row);
      count += column.valid.get()[row];
    }
    column.valid = nullptr;
    column = take(column, {rows.data(), count});
  }
  if (column.size == 0) return column;
  if (column.dictionary) return with_own_dictionary(column);
  if (!column.type.is(Family::decimal) || column.type.precision > most_int32_digits) return column;
  Buffer<int32_t> narrow(column.data<int64_t>(), column.data<int64_t>() + column.held());
  return {types::int32, column.constant, column.size, share(std::move(narrow))};
}

/// Numbers the distinct values in order of appearance. Gives up past `most_entries`.
template <class T>
bool number_values(std::span<const T> values, size_t most_entries, Buffer<T>& entries,
                   int32_t* codes) {
  constexpr uint64_t spread = 0x9e3779b97f4a7c15;
  const int slot_bits = std::bit_width(most_entries) + 1;
  Buffer<int32_t> slots(size_t{1} << slot_bits, no_row);
  const size_t last_slot = slots.size() - 1;
  for (const T value : values) {
    const auto bits = static_cast<uint64_t>(value);
    size_t slot = (bits ^ bits >> 32) * spread >> (64 - slot_bits);
    while (slots[slot] != no_row && entries[slots[slot]] != value) slot = (slot + 1) & last_slot;
    if (slots[slot] == no_row) [[unlikely]] {
      if (entries.size() == most_entries) return false;
      slots[slot] = static_cast<int32_t>(entries.size());
      entries.push_back(value);
    }
    *codes++ = slots[slot];
  }
  return true;
}

/// Judges by how many values of a sample are repeats.
template <class T>
bool may_have_few(std::span<const T> values) {
  constexpr size_t count = 1'024;
  if (values.size() < 4 * count) return true;
  const size_t stride = values.size() / count;
  std::vector<T> sample(count);
  for (size_t i = 0; i < count; ++i) sample[i] = values[i * stride + hash_word(i) % stride];
  Buffer<T> entries;
  std::vector<int32_t> codes(count);
  number_values<T>(sample, count, entries, codes.data());
  return (count - entries.size()) * 2 * values.size() >= count * count * least_rows_per_entry;
}

struct Coded {
  Vector entries;
  Vector codes;
};

/// Nothing if a dictionary would not pay.
std::optional<Coded> coded(const Vector& values) {
  const size_t most_entries = values.size / least_rows_per_entry;
  if (most_entries == 0) return std::nullopt;
  if (values.constant)
    return Coded{values.slice(0, 1).flat(),
                 integer_constant(types::int32, 0).repeat(0, values.size)};
  if (values.dictionary) {
    if (values.dictionary->size > most_entries) return std::nullopt;
    return Coded{entries_of(values.dictionary, values.type), values};
  }
  const auto number = [&]<class T>(T) -> std::optional<Coded> {
    const std::span all(values.data<T>(), values.size);
    if (!may_have_few(all)) return std::nullopt;
    Buffer<T> entries;
    auto [codes, out] = make_vector<int32_t>(types::int32, values.size);
    if (!number_values(all, most_entries, entries, out)) return std::nullopt;
    return Coded{vector_of(values.type, std::move(entries)), codes};
  };
  return values.type.width_bytes() == 4 ? number(int32_t{}) : number(int64_t{});
}

void append_bytes(Buffer<uint8_t>& out, const void* bytes, size_t size) {
  out.resize(out.size() + size);
  std::memcpy(out.data() + out.size() - size, bytes, size);
}

void append_plain(Buffer<uint8_t>& out, const Vector& values) {
  if (!values.dictionary)
    return append_bytes(out, values.flat().values.get(), values.size * values.type.width_bytes());
  for (size_t row = 0; row < values.size; ++row) {
    const std::string_view text = values.text(row);
    const auto size = static_cast<uint32_t>(text.size());
    append_bytes(out, &size, sizeof size);
    append_bytes(out, text.data(), text.size());
  }
}

void append_codes(Buffer<uint8_t>& out, const Vector& codes, size_t entry_count) {
  const int bits = std::max<int>(1, std::bit_width(entry_count - 1));
  out.push_back(static_cast<uint8_t>(bits));
  if (codes.constant && codes.size != 0) return append_run(out, 0, codes.size, bits);
  append_runs(out, {codes.data<int32_t>(), codes.size}, bits);
}

/// Says which rows are NULL, and returns how many are not.
size_t append_levels(Buffer<uint8_t>& out, const Vector& rows) {
  out.resize(sizeof(uint32_t));
  size_t present = rows.is_null() ? 0 : rows.size;
  if (rows.valid && !rows.constant) {
    append_runs(out, {rows.valid.get(), rows.size}, 1);
    present = std::count(rows.valid.get(), rows.valid.get() + rows.size, 1);
  } else {
    append_run(out, !rows.is_null(), rows.size, 1);
  }
  const auto size = static_cast<uint32_t>(out.size() - sizeof(uint32_t));
  std::memcpy(out.data(), &size, sizeof size);
  return present;
}

void set_bounds(parquet::EncodedStatistics& statistics, const Vector& values) {
  const auto set = [&](auto least, auto greatest) {
    statistics.set_min({reinterpret_cast<const char*>(&least), sizeof least});
    statistics.set_max({reinterpret_cast<const char*>(&greatest), sizeof greatest});
    statistics.set_is_signed(true);
  };
  if (values.dictionary) {
    std::string_view least = values.text(0);
    std::string_view greatest = least;
    for (size_t row = 1; row < values.held(); ++row) {
      least = std::min(least, values.text(row));
      greatest = std::max(greatest, values.text(row));
    }
    if (std::max(least.size(), greatest.size()) <= most_bound_bytes)
      statistics.set_min(std::string(least)).set_max(std::string(greatest));
  } else if (values.type.is(Family::floating)) {
    const auto* in = values.data<double>();
    // Readers disagree on where NaN sorts, so with one there are no bounds.
    if (simd::any<uint64_t>(values.held(), [in](size_t row) { return std::isnan(in[row]); }))
      return;
    const auto [least, greatest] = simd::extremes(in, values.held());
    set(least == 0 ? -0.0 : least, greatest + 0.0);
  } else if (values.type.width_bytes() == 4) {
    const auto [least, greatest] = simd::extremes(values.data<int32_t>(), values.held());
    set(least, greatest);
  } else {
    const auto [least, greatest] = simd::extremes(values.data<int64_t>(), values.held());
    set(least, greatest);
  }
}

std::shared_ptr<arrow::Buffer> view_of(const Buffer<uint8_t>& page) {
  if (page.size() > INT32_MAX)
    throw Error(ErrorKind::resources, "a page passes Parquet's limit of 2 GiB");
  return std::make_shared<arrow::Buffer>(page.data(), std::ssize(page));
}

}  // namespace

bool has_own_pages(Type type) {
  return type != types::boolean && type != types::float32 && type.layout() != Layout::i128 &&
         !type.is(Family::nested);
}

void write_pages(const Vector& column, parquet::PageWriter& pages,
                 parquet::ColumnChunkMetaDataBuilder& metadata) {
  const Vector values = stored_values(column);
  const std::optional<Coded> dictionary = coded(values);
  Buffer<uint8_t> page;
  if (dictionary) {
    append_plain(page, dictionary->entries);
    pages.WriteDictionaryPage(
        {view_of(page), static_cast<int32_t>(dictionary->entries.size), Encoding::PLAIN});
  }
  const size_t bytes = dictionary ? values.size : Batch{{values}, values.size}.byte_count();
  const size_t page_rows = column.size / (bytes / wanted_page_bytes + 1) + 1;
  const std::shared_ptr<arrow::ResizableBuffer> packed =
      checked(arrow::AllocateResizableBuffer(0, arrow_pool()));
  for (size_t row = 0, first_value = 0; row < column.size; row += page_rows) {
    const Vector rows = column.slice(row, std::min(page_rows, column.size - row));
    const size_t count = append_levels(page, rows);
    if (dictionary) {
      append_codes(page, dictionary->codes.slice(first_value, count), dictionary->entries.size);
    } else if (count != 0) {
      append_plain(page, values.slice(first_value, count));
    }
    first_value += count;
    if (pages.has_compressor()) pages.Compress(*view_of(page), packed.get());
    pages.WriteDataPage(parquet::DataPageV1(pages.has_compressor() ? packed : view_of(page),
                                            static_cast<int32_t>(rows.size),
                                            dictionary ? Encoding::RLE_DICTIONARY : Encoding::PLAIN,
                                            Encoding::RLE, Encoding::RLE, std::ssize(page)));
  }
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(static_cast<int64_t>(column.size - values.size));
  if (values.size != 0) set_bounds(statistics, dictionary ? dictionary->entries : values);
  metadata.SetStatistics(statistics);
  pages.Close(dictionary.has_value(), false);
}

}  // namespace weft
