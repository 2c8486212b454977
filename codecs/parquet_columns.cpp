#include "codecs/parquet_columns.hpp"

#include <array>
#include <numeric>

#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "codecs/arrow_pool.hpp"
#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/gather.hpp"
#include "codecs/simd.hpp"
#include "codecs/utf8_entries.hpp"

namespace weft {
namespace {

/// Tells how the current page is encoded. A writer leaves its dictionary when that grows too large.
class WatchedPages final : public parquet::PageReader {
 public:
  explicit WatchedPages(std::unique_ptr<parquet::PageReader> pages) : pages_(std::move(pages)) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    std::shared_ptr<parquet::Page> page = pages_->NextPage();
    if (page && (page->type() == parquet::PageType::DATA_PAGE ||
                 page->type() == parquet::PageType::DATA_PAGE_V2)) {
      const auto encoding = static_cast<const parquet::DataPage&>(*page).encoding();
      is_coded_ = encoding == parquet::Encoding::RLE_DICTIONARY ||
                  encoding == parquet::Encoding::PLAIN_DICTIONARY;
    }
    return page;
  }
  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

  bool is_coded() const { return is_coded_; }

 private:
  std::unique_ptr<parquet::PageReader> pages_;
  bool is_coded_ = false;
};

/// Reads a page at a time, and puts back the NULLs, which pages leave out.
template <class Physical>
class PagedChunk : public ColumnChunk {
 public:
  PagedChunk(const parquet::ColumnDescriptor& column, std::unique_ptr<parquet::PageReader> pages)
      : pages_(new WatchedPages(std::move(pages))),
        reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(
            parquet::ColumnReader::Make(&column, std::unique_ptr<parquet::PageReader>(pages_),
                                        arrow_pool()))) {}

  Vector read(size_t rows) final {
    std::vector<Vector> parts;
    for (; rows != 0; rows -= parts.back().size) {
      if (!reader_->HasNext()) throw Error(ErrorKind::data, "a column has too few values");
      levels_.resize(rows);
      parts.push_back(with_nulls(read_values()));
    }
    return concatenate(parts);
  }

 protected:
  using Value = Physical::c_type;

  /// Gives the values that are not NULL, by way of `read_pages`.
  virtual Vector read_values() = 0;

  /// Calls `read(rows, levels)`, which returns the rows that it took from one page, until there are
  /// enough or `goes_on` says no.
  void read_pages(const auto& read, const auto& goes_on) {
    size_t done = 0;
    while (done < levels_.size() && reader_->HasNext() && goes_on()) {
      const int64_t rows = read(static_cast<int64_t>(levels_.size() - done), &levels_[done]);
      if (rows <= 0) throw Error(ErrorKind::data, "a page has too few values");
      done += rows;
    }
    levels_.resize(done);
  }

  /// Calls `use` with the values of each page, which last only until the next.
  void read_decoded(const auto& use, const auto& goes_on) {
    Buffer<Value> values(wanted_rows());
    read_pages(
        [&](int64_t rows, int16_t* levels) {
          int64_t count = 0;
          rows = reader_->ReadBatch(rows, levels, nullptr, values.data(), &count);
          use(std::span<const Value>(values.data(), count));
          return rows;
        },
        goes_on);
  }

  size_t wanted_rows() const { return levels_.size(); }

  WatchedPages* pages_;  ///< The reader owns them.
  std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;

 private:
  Vector with_nulls(const Vector& values) const {
    if (values.size == levels_.size()) return values;
    Buffer<int32_t> rows(levels_.size());
    int32_t present = 0;
    for (size_t row = 0; row < rows.size(); ++row) {
      rows[row] = levels_[row] == 1 ? present : no_row;
      present += levels_[row] == 1;
    }
    if (reader_->descr()->max_definition_level() == 0 || std::cmp_not_equal(present, values.size))
      throw Error(ErrorKind::data, "a page has too few values");
    return take_or_null(values, rows);
  }

  Buffer<int16_t> levels_;
};

class TextChunk final : public PagedChunk<parquet::ByteArrayType> {
 public:
  TextChunk(const parquet::ColumnDescriptor& column, std::unique_ptr<parquet::PageReader> pages,
            Type type)
      : PagedChunk(column, std::move(pages)), type_(type) {}

 private:
  struct Words {
    void add(std::span<const Value> values) {
      const size_t first = offsets.size() - 1;
      offsets.resize(offsets.size() + values.size());
      uint64_t* at = &offsets[first];
      for (size_t i = 0; i < values.size(); ++i) at[i + 1] = at[i] + values[i].len;
      bytes.resize(offsets.back());
      char* out = bytes.data();
      for (size_t i = 0; i < values.size(); ++i)
        std::copy_n(values[i].ptr, values[i].len, out + at[i]);
    }

    Buffer<uint64_t> offsets{0};
    Buffer<char> bytes;
  };

  Vector read_values() override { return pages_->is_coded() ? read_codes() : read_plain(); }

  Vector read_plain() {
    Words words;
    read_decoded([&](std::span<const Value> values) { words.add(values); },
                 [&] { return !pages_->is_coded(); });
    return entries(std::move(words));
  }

  Vector read_codes() {
    auto [codes, out] = make_vector<int32_t>(type_, wanted_rows());
    codes.size = 0;
    read_pages(
        [&](int64_t rows, int16_t* levels) {
          int64_t count = 0;
          const Value* values = nullptr;
          int32_t size = 0;
          rows = reader_->ReadBatchWithDictionary(rows, levels, nullptr, out + codes.size, &count,
                                                  &values, &size);
          codes.size += count;
          if (dictionary_) return rows;
          Words words;
          words.add({values, static_cast<size_t>(size)});
          dictionary_ = entries(std::move(words));
          return rows;
        },
        [&] { return pages_->is_coded(); });
    if (simd::any(codes.size, [in = out, size = static_cast<uint32_t>(dictionary_->size)](
                                  size_t row) { return static_cast<uint32_t>(in[row]) >= size; }))
      throw Error(ErrorKind::data, "a code lies outside its dictionary");
    codes.dictionary = dictionary_->dictionary;
    return codes;
  }

  Vector entries(Words words) const {
    const size_t count = words.offsets.size() - 1;
    if (count == 0) return null_constant(type_, 0);
    words.bytes.reserve(1);
    const auto dictionary = std::make_shared<Dictionary>(
        Dictionary{count, share(std::move(words.offsets)), share(std::move(words.bytes))});
    if (type_.is(Family::text)) require_utf8(*dictionary);
    return entries_of(dictionary, type_);
  }

  Type type_;
  std::optional<Vector> dictionary_;
};

class Int96Chunk final : public PagedChunk<parquet::Int96Type> {
 public:
  using PagedChunk::PagedChunk;

 private:
  Vector read_values() override {
    Buffer<Int128> nanos;
    read_decoded(
        [&](std::span<const Value> values) {
          for (const Value& value : values) {
            const parquet::DecodedInt96 parts = parquet::DecodeInt96Timestamp(value);
            nanos.push_back(Int128{static_cast<int64_t>(parts.days_since_epoch)} * nanos_per_day +
                            static_cast<int64_t>(parts.nanoseconds));
          }
        },
        [] { return true; });
    for (const Type type : {types::timestamp(9), types::timestamp(6)}) {
      const Int128 tick = power_of_ten(9 - type.scale);
      const ValueRange range = value_range(type);
      Buffer<int64_t> ticks;
      for (const Int128 time : nanos) {
        if (time % tick == 0 && range.holds(time / tick))
          ticks.push_back(static_cast<int64_t>(time / tick));
      }
      if (ticks.size() == nanos.size()) return vector_of(type, std::move(ticks));
    }
    throw Error(ErrorKind::data, "no TIMESTAMP holds all the digits of an INT96");
  }
};

class IntervalChunk final : public PagedChunk<parquet::FLBAType> {
 public:
  using PagedChunk::PagedChunk;

 private:
  Vector read_values() override {
    Buffer<Int128> intervals;
    read_decoded(
        [&](std::span<const Value> values) {
          for (const Value& value : values) {
            std::array<uint32_t, 3> parts{};
            std::memcpy(parts.data(), value.ptr, sizeof parts);
            const auto [months, days, ms] = parts;
            intervals.push_back(Interval{
                static_cast<int32_t>(months),
                Int128{static_cast<int32_t>(days)} * nanos_per_day + Int128{ms} * 1'000'000}
                                    .pack());
          }
        },
        [] { return true; });
    return vector_of(types::interval, std::move(intervals));
  }
};

}  // namespace

std::optional<Type> chunk_type(const parquet::ColumnDescriptor& column,
                               std::optional<Type> arrow_type) {
  if (column.physical_type() == parquet::Type::INT96) return types::timestamp(9);
  if (column.logical_type()->is_interval()) return types::interval;
  if (column.physical_type() != parquet::Type::BYTE_ARRAY) return std::nullopt;
  if (column.logical_type()->is_enum()) return types::symbol;
  return arrow_type && (arrow_type->is(Family::text) || arrow_type->is(Family::blob))
             ? arrow_type
             : std::nullopt;
}

std::unique_ptr<ColumnChunk> open_chunk(const parquet::ColumnDescriptor& column,
                                        std::unique_ptr<parquet::PageReader> pages, Type type) {
  if (type == types::interval) return std::make_unique<IntervalChunk>(column, std::move(pages));
  if (type.is(Family::timestamp)) return std::make_unique<Int96Chunk>(column, std::move(pages));
  return std::make_unique<TextChunk>(column, std::move(pages), type);
}

}  // namespace weft
