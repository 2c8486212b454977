#include "codecs/wire_types.hpp"

#include "codecs/nested_type.hpp"

namespace weft {

void write_type(wire::Type::Builder out, Type type) {
  out.setId(static_cast<uint8_t>(type.id));
  out.setPrecision(type.precision);
  out.setScale(type.scale);
  if (type.is(Family::nested)) out.setShape(as_text(shape_record(type)));
}

Type checked(Type type) {
  if (!type.is_well_formed()) throw Error(ErrorKind::damaged, "a record holds an unknown type");
  return type;
}

Type read_type(wire::Type::Reader in) {
  const Type type = checked({static_cast<TypeId>(in.getId()), in.getPrecision(), in.getScale()});
  return type.is(Family::nested) ? type_of_shape_record(view(in.getShape())) : type;
}

void write_schema(capnp::List<wire::Field>::Builder out, const Schema& schema) {
  write_list(out, schema, [](wire::Field::Builder to, const Field& field) {
    to.setName(as_text(field.name));
    write_type(to.initType(), field.type);
  });
}

Schema read_schema(capnp::List<wire::Field>::Reader in) {
  return read_list(in, [](wire::Field::Reader field) {
    return Field{std::string(view(field.getName())), read_type(field.getType())};
  });
}

void write_location(wire::Location::Builder out, const Location& location) {
  if (location.file) out.setFile(as_text(*location.file));
  out.setLine(location.line);
  out.setColumn(location.column);
}

Location read_location(wire::Location::Reader in) {
  return {in.hasFile() ? std::make_shared<std::string>(view(in.getFile())) : nullptr, in.getLine(),
          in.getColumn()};
}

}  // namespace weft
