#pragma once

#include "dataflow/plan/file_columns.hpp"
#include "dataflow/plan/file_list.hpp"

/// What can be learnt of CSV and JSON files only by reading them.
namespace weft::plan {

/// Sets the format of a text file, if that is to be detected, and its dialect and columns.
/// `expected` is as for `list_files`. Several threads may call it at once.
void describe_text(InputFile& file, const FileOptions& options,
                   std::span<const std::string> expected);

/// Gives the columns of the text files among `files` their types, by reading them whole, except as
/// `choices` say. Each JSON file is given the keys of them all as its columns.
Schema infer_text_columns(std::span<InputFile> files, const ColumnChoices& choices,
                          const Cancellation& cancellation);

}  // namespace weft::plan
