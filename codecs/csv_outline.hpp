#pragma once

#include <span>

#include "codecs/csv_file.hpp"

namespace weft {

struct CsvOutline {
  CsvDialect dialect;
  std::vector<std::string> names;
};

/// Works out from a file's first rows what the options leave open: the delimiter, the header and
/// the decimal separator. The header is the one of the first 20 rows that holds most of the
/// `expected` names. If none are expected, it is the row of words above the table, if there is one.
/// A title has fewer cells than the header. Nothing if the file has no row. Only the lines that the
/// options skip are consumed.
std::optional<CsvOutline> outline_csv(TextWindow& window, const TextOptions& options,
                                      std::span<const std::string> expected);

/// The same from the first row alone, so that it does not depend on how much of a pipe has arrived.
std::optional<CsvOutline> outline_live_csv(TextWindow& window, const TextOptions& options,
                                           std::span<const std::string> expected);

}  // namespace weft
