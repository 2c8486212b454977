#include "dataflow/exec/side_collections.hpp"

#include "codecs/errors.hpp"
#include "codecs/names.hpp"

namespace weft {

SideCollections::Collection& SideCollections::at(int32_t handle) {
  if (handle < 0 || static_cast<size_t>(handle) >= collections_.size() ||
      collections_[handle].removed) {
    throw Error(ErrorKind::data, "it uses an IMDC that it has not created, or has removed");
  }
  return collections_[handle];
}

int32_t SideCollections::create(std::string name, Schema schema, size_t memory_bytes) {
  if (name.empty() || schema.empty())
    throw Error(ErrorKind::data, "an IMDC needs a name and a column");
  for (const Collection& other : collections_) {
    if (!other.removed && same_name(other.name, name))
      throw error(ErrorKind::data, "it creates the IMDC {} twice", name);
  }
  collections_.push_back({std::move(name), std::move(schema), memory_bytes});
  return static_cast<int32_t>(collections_.size() - 1);
}

void SideCollections::append(int32_t handle, Batch rows) {
  Collection& collection = at(handle);
  if (collection.exported)
    throw error(ErrorKind::data, "it appends to the IMDC {}, which is finalised", collection.name);
  collection.appended.add(std::move(rows));
}

const WeftRows* SideCollections::finalise(int32_t handle) {
  Collection& collection = at(handle);
  if (collection.exported) return &collection.view;
  std::vector<Type> column_types;
  for (const Field& field : collection.schema) column_types.push_back(field.type);
  collection.rows = collection.appended.take(column_types);
  collection.exported = std::make_unique<ExportedRows>(collection.rows);
  collection.view = collection.exported->rows(nullptr);
  return &collection.view;
}

void SideCollections::remove(const std::string& name) {
  for (Collection& collection : collections_)
    collection.removed = collection.removed || same_name(collection.name, name);
  removed_.push_back(name);
}

void SideCollections::hand_to(TaskOutput& output) {
  for (const std::string& name : removed_) output.side_effects.push_back({name});
  for (size_t handle = 0; handle < collections_.size(); ++handle) {
    const Collection& collection = collections_[handle];
    if (collection.removed) continue;
    finalise(static_cast<int32_t>(handle));
    output.add_side_collection({collection.name, collection.schema, collection.memory_bytes},
                               collection.rows);
  }
}

}  // namespace weft
