#include "dataflow/storage/segment_writer.hpp"

#include <algorithm>

#include "codecs/batch_bytes.hpp"
#include "codecs/gather.hpp"
#include "codecs/packed_segment.hpp"
#include "codecs/schemas/catalog.capnp.h"
#include "codecs/simd.hpp"
#include "codecs/text_pool.hpp"

namespace weft {
namespace {

constexpr size_t longest_range_key_bytes = 64;

/// Two keys between which every value of the column lies, NULLs aside.
std::pair<std::string, std::string> range_of(Vector column) {
  if (column.constant) return {encode_key(column), encode_key(column)};
  if (const Dictionary* words = column.dictionary.get()) {
    std::string_view least = (*words)[0];
    std::string_view greatest = least;
    for (size_t code = 1; code < words->size; ++code) {
      least = std::min(least, (*words)[code]);
      greatest = std::max(greatest, (*words)[code]);
    }
    return {encode_key(text_constant(least)), encode_key(text_constant(greatest))};
  }
  if (column.valid) {
    Buffer<int32_t> rows;
    for (size_t row = 0; row < column.size; ++row) {
      if (!column.is_null(row)) rows.push_back(static_cast<int32_t>(row));
    }
    column = take(column, rows);
  }
  if (column.type.is(Family::floating)) {
    Buffer<int64_t> bits(column.size);
    simd::for_each(bits.size(), [in = column.data<double>(), out = bits.data()](size_t row) {
      out[row] = ordered_bits(in[row]);
    });
    const auto [least, greatest] = simd::extremes(bits.data(), bits.size());
    return {encode_key(double_constant(from_ordered_bits(least))),
            encode_key(double_constant(from_ordered_bits(greatest)))};
  }
  return visit_bits(column.type.layout(), [&]<class T>(T) {
    const auto [least, greatest] = simd::extremes(column.data<T>(), column.size);
    return std::pair(encode_key(integer_constant(column.type, least)),
                     encode_key(integer_constant(column.type, greatest)));
  });
}

/// The keys in the middle of equal stretches of the rows. One that is cut short still divides them.
std::vector<std::string> marks_of(const Vector& ascending) {
  constexpr size_t least_stretch = 4'096;
  constexpr size_t most_marks = 256;
  std::vector<std::string> marks(std::clamp<size_t>(ascending.size / least_stretch, 1, most_marks));
  for (size_t i = 0; i < marks.size(); ++i) {
    marks[i] = encode_key(ascending, (2 * i + 1) * ascending.size / (2 * marks.size()))
                   .substr(0, longest_range_key_bytes);
  }
  return marks;
}

/// Nothing if it is long.
GroupKey sort_key_of(const Batch& rows, std::span<const uint32_t> sorted_by, size_t row) {
  GroupKey key;
  for (const uint32_t column : sorted_by) {
    if (key.emplace_back(encode_key(rows.columns[column], row)).size() > longest_range_key_bytes)
      return {};
  }
  return key;
}

}  // namespace

std::vector<Batch> SegmentWriter::cut(const Batch& rows) const {
  const size_t count = compresses_ ? (rows.rows + most_packed_rows - 1) / most_packed_rows : 1;
  std::vector<Batch> parts;
  for (size_t first = 0; first < rows.rows; first += parts.back().rows) {
    Batch part = rows.slice(first, (rows.rows - first) / (count - parts.size()));
    for (Vector& column : part.columns) {
      // The range of a column of text is that of its dictionary.
      if (count > 1 && column.dictionary) column = with_own_dictionary(column);
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

Bytes SegmentWriter::append(const Batch& rows, std::span<const uint32_t> column_ids,
                            const GroupKey& partition, std::span<const uint32_t> sorted_by,
                            const Vector* leading) {
  const Bytes plain = encode_segment(rows, column_ids);
  const Bytes bytes = compresses_ ? pack_segment(plain) : plain;
  file_->write(bytes.span());
  const size_t offset = std::exchange(size_, size_ + bytes.size);

  const BatchReader written(plain);
  return Message<wire::Segment>::build([&](wire::Segment::Builder out) {
           auto place = out.initPlace();
           place.setFile(as_text(name_));
           place.setOffset(offset);
           place.setSize(bytes.size);
           place.setRows(rows.rows);
           place.setChecksum(BatchReader::header_checksum(bytes));
           write_data(out.initPartition(partition.size()), partition);
           if (leading) {
             const std::vector<std::string> marks = marks_of(*leading);
             write_data(out.initMarks(marks.size()), marks);
           }
           if (const GroupKey key = sort_key_of(rows, sorted_by, 0); !key.empty())
             write_data(out.initFirstKey(key.size()), key);
           if (const GroupKey key = sort_key_of(rows, sorted_by, rows.rows - 1); !key.empty())
             write_data(out.initLastKey(key.size()), key);
           auto ranges = out.initRanges(column_ids.size());
           for (size_t i = 0; i < column_ids.size(); ++i) {
             ranges[i].setColumn(column_ids[i]);
             const auto [least, greatest] = range_of(written.column(i));
             if (std::max(least.size(), greatest.size()) > longest_range_key_bytes) continue;
             ranges[i].setLeast(as_data(least));
             ranges[i].setGreatest(as_data(greatest));
           }
         })
      .bytes();
}

}  // namespace weft
