#pragma once

#include "dataflow/plan/node.hpp"

/// Lines inputs up by the way that they are stored, so that no row moves.
namespace weft::plan {

/// The stored tables and the files that a query reads, the partitioned ones first.
std::vector<const Table*> tables_of(const Node& query);
/// With no column, the groups are the partitions of the tables themselves.
void follow_storage(Alignment& alignment);
/// A column alone keeps its level of the scheme, if all the inputs have the same one.
void keep_stored_level(Alignment& alignment);

}  // namespace weft::plan
