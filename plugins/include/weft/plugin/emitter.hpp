#pragma once

#include <memory>

#include <weft/plugin/contract.hpp>

namespace weft::inline sdk {

/// Collects a function's output, and hands it to Weft a batch at a time.
class Emitter {
 public:
  explicit Emitter(const Output& output)
      : capacity_(64 + (size_t{1} << 16) / (output.parts_.size() + 7)) {
    for (const Output::Part& part : output.parts_) {
      if (part.kind == Output::Kind::keys) {
        keys_.reset(new int32_t[capacity_]);
      } else {
        const bool copied = part.kind == Output::Kind::copied;
        slots_.push_back({copied ? row_layout : part.layout_or_input, part.layout_or_input,
                          part.name, std::unique_ptr<int64_t[]>(new int64_t[capacity_ + 1]),
                          std::vector<uint8_t>(capacity_ / 8 + 1, 0xff)});
      }
    }
  }

  /// One row, with an argument for each part of the output: a `Row`, a number, a `bool` or text; or
  /// an optional of one, or `std::nullopt`, for NULL.
  template <class... Values>
  void emit(const Values&... values) {
    if (sizeof...(values) != slots_.size() || added_ != 0)
      throw_wrong_count(sizeof...(values) + added_);
    [[maybe_unused]] Slot* slot = slots_.data();
    (put(*slot++, values), ...);
    finish_row();
  }

  /// For an output whose width depends on the call: `add` each argument in turn, and then
  /// `end_row`.
  template <class Value>
  void add(const Value& value) {
    if (added_ == slots_.size()) throw_wrong_count(added_ + 1);
    put(slots_[added_++], value);
  }
  void end_row() {
    if (added_ != slots_.size()) throw_wrong_count(added_);
    added_ = 0;
    finish_row();
  }

 private:
  template <class Function>
  friend struct Instance;
  friend class Collection;

  static constexpr int32_t row_layout = -1;
  static constexpr size_t most_text_bytes = size_t{1} << 24;

  struct Slot {
    int32_t layout;
    int32_t input;  ///< That a `Row` must come from.
    std::string name;
    std::unique_ptr<int64_t[]> values;
    std::vector<uint8_t> valid;
    bool has_null = false;
    std::string text = {};

    template <class T>
    T* as() {
      return reinterpret_cast<T*>(values.get());
    }
  };

  [[noreturn]] void throw_wrong_count(size_t count) const {
    throw std::invalid_argument("a row has " + std::to_string(count) +
                                " values, but the declared schema takes " +
                                std::to_string(slots_.size()));
  }
  [[noreturn]] static void throw_misfit(const Slot& slot, const char* given) {
    throw std::invalid_argument(std::string(given) + " does not fit the declared schema, at " +
                                (slot.layout == row_layout
                                     ? "columns copied from input " + std::to_string(slot.input + 1)
                                     : "column " + slot.name));
  }

  void put(Slot& slot, Row row) {
    if (slot.layout != row_layout || row.input() != call_->inputs + slot.input)
      throw_misfit(slot, "this Row");
    slot.as<int32_t>()[size_] = row.number();
  }
  void put(Slot& slot, std::string_view text) {
    if (slot.layout != WEFT_TEXT) throw_misfit(slot, "text");
    if (text.size() > INT32_MAX - most_text_bytes) throw_misfit(slot, "text of 2 GiB");
    slot.as<int32_t>()[size_ + 1] = static_cast<int32_t>(slot.text.append(text).size());
    is_heavy_ = is_heavy_ || slot.text.size() > most_text_bytes;
  }
  template <class T>
    requires std::is_arithmetic_v<T>
  void put(Slot& slot, T value) {
    if constexpr (std::is_same_v<T, bool>) {
      if (slot.layout != WEFT_BITS) throw_misfit(slot, "a bool");
      uint8_t& bits = slot.as<uint8_t>()[size_ / 8];
      bits = static_cast<uint8_t>((size_ % 8 == 0 ? 0 : bits) | value << size_ % 8);
    } else if (slot.layout == WEFT_DOUBLE) {
      slot.as<double>()[size_] = static_cast<double>(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      throw_misfit(slot, "a fraction");
    } else if (slot.layout == WEFT_INT64 && std::in_range<int64_t>(+value)) {
      slot.as<int64_t>()[size_] = static_cast<int64_t>(value);
    } else if (slot.layout == WEFT_INT32 && std::in_range<int32_t>(+value)) {
      slot.as<int32_t>()[size_] = static_cast<int32_t>(value);
    } else {
      throw_misfit(slot, "this integer");
    }
  }
  void put(Slot& slot, std::nullopt_t /*null*/) {
    if (slot.layout == row_layout) {
      slot.as<int32_t>()[size_] = -1;
      return;
    }
    if (slot.layout == WEFT_TEXT)
      put(slot, "");
    else if (slot.layout == WEFT_BITS)
      put(slot, false);
    else
      put(slot, 0);
    slot.valid[size_ / 8] &= static_cast<uint8_t>(~(1 << size_ % 8));
    slot.has_null = true;
  }
  template <class T>
  void put(Slot& slot, const std::optional<T>& value) {
    value ? put(slot, *value) : put(slot, std::nullopt);
  }

  void finish_row() {
    if (keys_) keys_[size_] = call_->current_key;
    if (++size_ == capacity_ || is_heavy_) flush();
  }

  [[gnu::noinline]] void flush() {
    if (added_ != 0) throw_wrong_count(added_);
    if (size_ == 0) return;
    struct Exported {
      const void* buffers[3];
      ArrowArray array;
    };
    std::vector<Exported> exported(slots_.size());
    std::vector<const ArrowArray*> columns;
    std::vector<const int32_t*> cursors;
    const auto rows = static_cast<int64_t>(std::exchange(size_, 0));
    for (Slot& slot : slots_) {
      if (slot.layout == row_layout) {
        cursors.push_back(slot.as<int32_t>());
        continue;
      }
      const bool is_text = slot.layout == WEFT_TEXT;
      if (is_text) slot.as<int32_t>()[0] = 0;
      Exported& out = exported[columns.size()];
      out = {{slot.has_null ? slot.valid.data() : nullptr, slot.values.get(), slot.text.data()},
             {rows, slot.has_null ? -1 : 0, 0, is_text ? 3 : 2, 0, out.buffers, nullptr, nullptr,
              nullptr, nullptr}};
      columns.push_back(&out.array);
    }
    const WeftOutput output{rows, columns.data(), static_cast<int32_t>(columns.size()),
                            cursors.data(), keys_.get()};
    detail::checked(collection_ < 0 ? call_->emit(call_, &output)
                                    : call_->append_imdc(call_, collection_, &output));
    for (Slot& slot : slots_) {
      if (std::exchange(slot.has_null, false)) slot.valid.assign(slot.valid.size(), 0xff);
      slot.text.clear();
    }
    is_heavy_ = false;
  }

  void flush_collections() {
    for (const auto& collection : collections_) collection->flush();
  }

  size_t capacity_;
  std::vector<Slot> slots_;
  std::unique_ptr<int32_t[]> keys_;
  WeftCall* call_ = nullptr;
  int32_t collection_ = -1;  ///< The IMDC that this fills, if it is not the function's output.
  std::vector<std::unique_ptr<Emitter>> collections_;
  size_t size_ = 0;
  size_t added_ = 0;
  bool is_heavy_ = false;
};

}  // namespace weft::inline sdk
