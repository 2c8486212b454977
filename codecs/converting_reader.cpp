#include "codecs/converting_reader.hpp"

#include "codecs/cast.hpp"
#include "codecs/errors.hpp"

namespace weft {

std::optional<Batch> ConvertingReader::next() {
  if (fault_) throw Error(*fault_);
  const std::optional<Batch> raw = file_->next();
  if (!raw) return std::nullopt;
  Batch batch{{}, raw->rows};
  size_t good_rows = raw->rows;
  size_t next_raw = 0;
  for (const auto& [field, folder_key] : columns_) {
    const Vector given =
        folder_key ? folder_key->repeat(0, raw->rows) : raw->columns.at(next_raw++);
    if (!can_cast(given.type, field.type))
      throw error(ErrorKind::data, "{} has changed since the statement began", name_);
    batch.columns.push_back(try_cast(given, field.type, CastMode::storing));
    if (const auto row = first_lost_row(given, batch.columns.back()); row && *row < good_rows) {
      const Error why = cast_failure(given, *row, field.type);
      fault_ = error(ErrorKind::data, "{}, {}, column {}: {}", name_,
                     folder_key ? "in the name of its folder" : file_->place_of(*row), field.name,
                     why.cause())
                   .with_remedy(why.remedy());
      good_rows = *row;
    }
  }
  return fault_ ? batch.slice(0, good_rows) : batch;
}

}  // namespace weft
