#include "codecs/batch_bytes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "codecs/gather.hpp"
#include "codecs/hash.hpp"
#include "codecs/nested_type.hpp"
#include "codecs/packed_segment.hpp"
#include "codecs/row_texts.hpp"
#include "codecs/simd.hpp"
#include "codecs/text_pool.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The header's size, and padding.
constexpr size_t prefix_bytes = 16;
constexpr size_t most_rows = size_t{1} << 40;

size_t padded(size_t bytes) { return (bytes + 15) / 16 * 16; }

void require(bool holds) {
  if (!holds) throw Error(ErrorKind::damaged, "a batch of rows is damaged");
}

/// Where the parts of a column begin, after its values.
struct Parts {
  size_t valid;
  size_t offsets;
  size_t text;

  Parts(Type type, size_t held, bool nullable, size_t dictionary_size)
      : valid(padded(held * type.width_bytes())),
        offsets(valid + (nullable ? padded(held) : 0)),
        text(offsets + (dictionary_size ? padded((dictionary_size + 1) * sizeof(uint64_t)) : 0)) {}

  explicit Parts(const Vector& column)
      : Parts(column.type, column.held(), column.valid != nullptr,
              column.dictionary ? column.dictionary->size : 0) {}
};

size_t extent_bytes(const Vector& column) {
  return Parts(column).text + (column.dictionary ? padded(column.dictionary->byte_count()) : 0);
}

void copy_padded(uint8_t* out, const void* in, size_t bytes) {
  if (bytes != 0) std::memcpy(out, in, bytes);
  std::memset(out + bytes, 0, padded(bytes) - bytes);
}

void write_column(uint8_t* out, const Vector& column) {
  const Parts parts(column);
  copy_padded(out, column.values.get(), column.held() * column.type.width_bytes());
  if (column.valid) copy_padded(out + parts.valid, column.valid.get(), column.held());
  if (const Dictionary* words = column.dictionary.get()) {
    copy_padded(out + parts.offsets, words->offsets.get(), (words->size + 1) * sizeof(uint64_t));
    copy_padded(out + parts.text, words->bytes.get(), words->byte_count());
  }
}

/// Four times the root of the row count, which is enough to meet several repeats if half of the
/// rows are repeats. They come in pairs of neighbours, so that runs show too.
Buffer<int32_t> sample_rows(const Vector& text) {
  const auto stride = static_cast<size_t>(std::sqrt(text.size) / 2);
  Buffer<int32_t> rows;
  for (size_t start = 0; start + stride <= text.size; start += stride) {
    const size_t first = start + hash_word(start) % (stride - 1);
    for (const size_t row : {first, first + 1}) {
      if (!text.is_null(row)) rows.push_back(static_cast<int32_t>(row));
    }
  }
  return rows;
}

size_t count_codes(const Vector& text) {
  Buffer<int32_t> codes(text.data<int32_t>(), text.data<int32_t>() + text.size);
  std::ranges::sort(codes);
  return std::unique(codes.begin(), codes.end()) - codes.begin();
}

/// The same rows, over a dictionary that is not much larger than it has to be.
Vector with_fair_dictionary(const Vector& text) {
  constexpr size_t fewest_sampled_rows = 256;
  constexpr size_t most_repeats = 4;
  constexpr size_t short_bytes = 16;
  // A sample can miss a few long strings that are most of the bytes.
  const size_t most_bytes = 64 * text.size;
  if (text.held() < fewest_sampled_rows) return with_own_dictionary(text);

  const Vector sample = take(text, sample_rows(text));
  // A sample that is mostly NULLs says too little.
  if (sample.size < 8 * most_repeats) return with_own_dictionary(text);
  const size_t tolerated = with_own_dictionary(sample).dictionary->size + most_repeats;
  if (text.dictionary->size <= text.size && text.dictionary->byte_count() <= most_bytes) {
    if (sample.size <= tolerated || count_codes(sample) <= tolerated) return text;
  } else if (const bool is_short =
                 text.dictionary->byte_count() <= short_bytes * text.dictionary->size;
             // Hashing short strings costs more than sending a few of them twice.
             sample.size <= tolerated + (is_short ? 2 * most_repeats : 0)) {
    if (DictionaryPtr texts = row_texts(text, most_bytes)) {
      return with_nulls_of(entries_of(std::move(texts), text.type), text);
    }
  }
  return with_own_dictionary(text);
}

/// `compact` is given each column of text whose dictionary is large for its rows.
Bytes encode(const Batch& batch, std::span<const uint32_t> ids, Vector (*compact)(const Vector&)) {
  std::vector<Vector> columns;
  std::vector<size_t> offsets{0};
  for (const Vector& given : batch.columns) {
    Vector column = simplified(given);
    if (column.dictionary && column.dictionary->size > std::max<size_t>(1, column.held() / 8)) {
      column = compact(column);
    }
    offsets.push_back(offsets.back() + extent_bytes(column));
    columns.push_back(std::move(column));
  }
  const auto header = [&](const uint8_t* body) {
    return Message<wire::BatchHeader>::build([&](wire::BatchHeader::Builder out) {
             out.setRows(batch.rows);
             auto list = out.initColumns(columns.size());
             for (size_t i = 0; i < columns.size(); ++i) {
               const Vector& column = columns[i];
               auto to = list[i];
               to.setId(ids.empty() ? i : ids[i]);
               to.setTypeId(static_cast<uint8_t>(column.type.id));
               to.setPrecision(column.type.precision);
               to.setScale(column.type.scale);
               if (column.type.is(Family::nested)) to.setShape(as_text(shape_record(column.type)));
               to.setConstant(column.constant);
               to.setNullable(column.valid != nullptr);
               to.setDictionarySize(column.dictionary ? column.dictionary->size : 0);
               to.setOffset(offsets[i]);
               to.setSize(offsets[i + 1] - offsets[i]);
               if (body) to.setChecksum(hash_bytes({body + offsets[i], to.getSize()}));
             }
           })
        .bytes();
  };
  Bytes head = header(nullptr);
  const uint64_t head_size = head.size;
  const size_t body_start = prefix_bytes + padded(head.size);
  const size_t size = body_start + offsets.back();
  auto bytes = allocate_array<uint8_t>(size);
  uint8_t* body = bytes.get() + body_start;
  for (size_t i = 0; i < columns.size(); ++i) write_column(body + offsets[i], columns[i]);
  if (!ids.empty()) head = header(body);
  copy_padded(bytes.get(), &head_size, sizeof head_size);
  copy_padded(bytes.get() + prefix_bytes, head.data.get(), head.size);
  return {std::move(bytes), size};
}

/// Refuses values that would lead a kernel outside its memory.
void check_values(const Vector& column) {
  if (column.held() == 0) return;
  if (column.valid) require(simd::extremes(column.valid.get(), column.held()).greatest <= 1);
  if (column.type == types::boolean) {
    require(simd::extremes(column.data<uint8_t>(), column.held()).greatest <= 1);
  }
  if (const Dictionary* words = column.dictionary.get()) {
    require(simd::extremes(column.data<uint32_t>(), column.held()).greatest < words->size);
    require(std::is_sorted(words->offsets.get(), words->offsets.get() + words->size + 1));
  }
}

template <class T>
std::shared_ptr<const T> part_at(const Bytes& bytes, size_t offset) {
  return {bytes.data, reinterpret_cast<const T*>(bytes.data.get() + offset)};
}

}  // namespace

Bytes encode_batch(const Batch& batch) { return encode(batch, {}, with_fair_dictionary); }

Bytes encode_stable(const Batch& batch) { return encode(batch, {}, with_own_dictionary); }

Bytes encode_segment(const Batch& batch, std::span<const uint32_t> column_ids) {
  return encode(batch, column_ids, with_own_dictionary);
}

Bytes encode_vector(const Vector& vector) { return encode_stable({{vector}, vector.size}); }

Batch decode_batch(const Bytes& bytes) {
  const BatchReader reader(bytes.aligned());
  const Message<wire::BatchHeader> header(BatchReader::header_bytes(bytes));
  Batch batch{{}, reader.rows()};
  for (size_t i = 0; i < reader.column_count(); ++i) {
    // Only segments are packed, so that a few bytes from elsewhere cannot ask for much memory.
    require(header->getColumns()[i].getPlainSize() == 0);
    check_values(batch.columns.emplace_back(reader.column(i)));
  }
  return batch;
}

Vector decode_vector(const Bytes& bytes) {
  Batch batch = decode_batch(bytes);
  require(batch.columns.size() == 1);
  return std::move(batch.columns.front());
}

BatchReader::BatchReader(const Bytes& bytes) : header_(header_bytes(bytes)) {
  const size_t start = prefix_bytes + padded(header_.bytes().size);
  body_ = bytes.slice(start, bytes.size - start);
  require(rows() <= most_rows);
  // A damaged list can claim millions of columns that take no bytes at all.
  require(column_count() <= header_.bytes().size / sizeof(capnp::word));
}

Bytes BatchReader::header_bytes(const Bytes& bytes) {
  uint64_t size = 0;
  require(bytes.size >= prefix_bytes);
  std::memcpy(&size, bytes.data.get(), sizeof size);
  require(size <= bytes.size && prefix_bytes + padded(size) <= bytes.size);
  return bytes.slice(prefix_bytes, size);
}

uint64_t BatchReader::header_checksum(const Bytes& bytes) {
  return hash_bytes(header_bytes(bytes).span());
}

std::optional<size_t> BatchReader::position_of(uint32_t column_id) const {
  const auto columns = header_->getColumns();
  if (column_id < columns.size() && columns[column_id].getId() == column_id) return column_id;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].getId() == column_id) return i;
  }
  return std::nullopt;
}

Bytes BatchReader::column_bytes(size_t position) const {
  const auto column = header_->getColumns()[position];
  require(column.getOffset() % 16 == 0 && column.getOffset() <= body_.size &&
          column.getSize() <= body_.size - column.getOffset());
  return body_.slice(column.getOffset(), column.getSize());
}

bool BatchReader::checksum_matches(size_t position) const {
  return hash_bytes(column_bytes(position).span()) == header_->getColumns()[position].getChecksum();
}

Vector BatchReader::column(size_t position) const {
  const auto in = header_->getColumns()[position];
  const bool is_packed = in.getPlainSize() != 0;
  const Bytes bytes =
      is_packed ? unpack_column(column_bytes(position), in.getPlainSize()) : column_bytes(position);
  const auto id = static_cast<TypeId>(in.getTypeId() ^ (is_packed ? packed_type_mark : 0));
  Vector column{checked({id, in.getPrecision(), in.getScale()}), in.getConstant(), rows(),
                bytes.data};
  if (column.type.is(Family::nested)) column.type = type_of_shape_record(view(in.getShape()));
  const size_t words = in.getDictionarySize();
  const Parts parts(column.type, column.held(), in.getNullable(), words);
  require(parts.text <= bytes.size && (words != 0) == (column.type.layout() == Layout::coded));
  if (in.getNullable()) column.valid = part_at<uint8_t>(bytes, parts.valid);
  if (words != 0) {
    column.dictionary = std::make_shared<Dictionary>(Dictionary{
        words, part_at<uint64_t>(bytes, parts.offsets), part_at<char>(bytes, parts.text)});
    require(column.dictionary->byte_count() <= bytes.size - parts.text);
  }
  return column;
}

}  // namespace weft
