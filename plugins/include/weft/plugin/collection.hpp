#pragma once

#include <weft/plugin/emitter.hpp>

namespace weft::inline sdk {

/// An IMDC that a function makes as it runs: appendable, and then finalised and readable. With
/// session scope, the collections of one name from all the instances become one IMDC when their job
/// succeeds. This is only a handle, for use inside the function's methods.
class Collection {
 public:
  /// `out` is the function's own emitter, and `columns` are all computed. A size of -1 is the
  /// default.
  Collection(Emitter& out, const std::string& name, const Output& columns, int64_t memory_mb = -1) {
    std::vector<WeftColumn> declared;
    for (const Output::Part& part : columns.parts_) {
      if (part.kind != Output::Kind::computed)
        throw std::invalid_argument("the columns of the IMDC " + name + " must be computed ones");
      declared.push_back({part.name.c_str(), part.type.c_str(), part.layout_or_input});
    }
    rows_ = out.collections_.emplace_back(std::make_unique<Emitter>(columns)).get();
    rows_->call_ = out.call_;
    rows_->collection_ = detail::checked(
        out.call_->create_imdc(out.call_, name.c_str(), static_cast<int32_t>(declared.size()),
                               declared.data(), memory_mb));
  }

  template <class... Values>
  void append(const Values&... values) const {
    rows_->emit(values...);
  }

  /// Ends the appending, as the end of the instance does too. Gives this instance's rows, which are
  /// valid for as long as the function lives.
  Rows finalise() const {
    rows_->flush();
    const WeftRows* all = nullptr;
    detail::checked(rows_->call_->finalise_imdc(rows_->call_, rows_->collection_, &all));
    return {all, 0, static_cast<int32_t>(all->row_count)};
  }
  /// To read those rows by.
  template <class T>
  Column<T> column(size_t index) const {
    const Emitter::Slot& slot = rows_->slots_.at(index);
    if (slot.layout != detail::native<T>().layout)
      throw std::invalid_argument("the column " + slot.name + " is of another type");
    return {static_cast<int32_t>(index)};
  }

  /// Removes one that this instance has made or, with session scope, one that the session has.
  static void remove(Emitter& out, const std::string& name) {
    out.flush_collections();
    detail::checked(out.call_->remove_imdc(out.call_, name.c_str()));
  }

 private:
  Emitter* rows_;
};

}  // namespace weft::inline sdk
