#pragma once

#include <string>
#include <vector>

#include "codecs/canonical_key.hpp"
#include "codecs/message.hpp"
#include "codecs/schemas/catalog.capnp.h"
#include "codecs/vector.hpp"

namespace weft {

/// How one column divides rows, in a database or in a repartitioning.
struct Level {
  /// The numbers are stored.
  enum class Kind : uint8_t { value, range, list, hash };

  Kind kind = Kind::value;
  /// How many ranges, list entries or hash buckets there are.
  uint32_t buckets = 0;
  /// The bounds, or the listed values. Once they are converted for a key column they ascend.
  Vector values;
  /// The list entry that each value belongs to.
  std::vector<int32_t> entries;

  static Level hashed(uint32_t buckets) { return {Kind::hash, buckets}; }

  /// What decides each row's group: for VALUE the key itself, and otherwise an INT, the bucket,
  /// which is NULL if there is none for the key.
  Vector place(const Vector& keys) const;
  /// The group key of one row of what `place` gave; `unmatched_key` if the row fits no group.
  std::string key_of(const Vector& places, size_t row) const;
  /// What users see as the key of each bucket: a range's lower bound, or a list entry's least
  /// value.
  Vector bucket_names() const;

  /// Whether both put equal keys in equal groups, given keys of one family.
  bool same_as(const Level& other) const;
  /// Such as "HASH(16)".
  std::string describe() const;
};

using Scheme = std::vector<Level>;

bool same_scheme(const Scheme& left, const Scheme& right);
std::string describe(const Scheme& scheme);
/// The group key that names a bucket.
std::string bucket_key(uint32_t bucket);

void write_scheme(capnp::List<wire::Level>::Builder out, const Scheme& scheme);
Scheme read_scheme(capnp::List<wire::Level>::Reader in);

}  // namespace weft
