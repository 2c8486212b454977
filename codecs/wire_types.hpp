#pragma once

#include <weft/error.hpp>

#include "codecs/message.hpp"
#include "codecs/schemas/plan.capnp.h"
#include "codecs/type.hpp"

/// The small structs that many messages hold. Each reader throws if what it reads is malformed.
namespace weft {

void write_type(wire::Type::Builder out, Type type);
Type read_type(wire::Type::Reader in);
/// `type`, if it is well formed.
Type checked(Type type);

void write_schema(capnp::List<wire::Field>::Builder out, const Schema& schema);
Schema read_schema(capnp::List<wire::Field>::Reader in);

void write_location(wire::Location::Builder out, const Location& location);
Location read_location(wire::Location::Reader in);

}  // namespace weft
