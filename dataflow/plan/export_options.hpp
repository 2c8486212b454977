#pragma once

#include <span>

#include "codecs/schemas/export.capnp.h"
#include "dataflow/plan/binder.hpp"

namespace weft::plan {

/// What the path and the options of a COPY TO ask for.
struct ExportOptions {
  /// Throws `ErrorKind::usage` for an option that is unknown, or does not suit the format.
  ExportOptions(std::string_view path, std::span<const ast::Expr> options, Binder& binder);

  /// The name of each file of a partitioned output.
  std::string file_name() const;

  /// All but the columns and the keys.
  Message<wire::Export> settings;
  std::vector<ast::Name> partition_by;
  bool writes_keys = false;
  bool overwrites = false;
};

}  // namespace weft::plan
