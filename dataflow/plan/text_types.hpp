#pragma once

#include "dataflow/plan/file_columns.hpp"

namespace weft::plan {

/// Gives the columns of the text files among `files` their types, by reading them whole, except as
/// `choices` say. Each JSON file is given the keys of them all as its columns.
Schema infer_text_columns(std::span<InputFile> files, const ColumnChoices& choices,
                          const Cancellation& cancellation);

}  // namespace weft::plan
