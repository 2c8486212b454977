#pragma once

#include <weft/plugin/emitter.hpp>

namespace weft::inline sdk {

/// A function object behind the C ABI. It walks the keys of a call on this side of the border, so
/// that the function's methods are inlined into that loop.
template <class Function>
struct Instance {
  static constexpr bool on_rows =
      requires(Function f, Emitter out) { f.operate_on_some_rows(Rows(), out); };
  static constexpr bool on_partition =
      requires(Function f, Emitter out) { f.operate_on_partition(Rows(), out); };
  static constexpr bool on_inputs = requires(Function f, Inputs inputs, Emitter out) {
    f.operate_on_multiple_inputs(inputs, out);
  };
  static_assert(
      on_rows || on_partition || on_inputs,
      "a function needs operate_on_some_rows, operate_on_partition or operate_on_multiple_inputs");

  explicit Instance(Contract& contract)
      : function(contract), out(contract.output()), input_count(contract.input_count()) {
    while (main_input + 1 < input_count && contract.input(main_input).is_dimension()) ++main_input;
  }

  /// No exception may cross the border.
  template <class Host, class Work>
  static int32_t guarded(Host* host, const Work& work) noexcept {
    try {
      work();
      return 0;
    } catch (const std::exception& failure) {
      host->fail(host, failure.what());
    } catch (...) {
      host->fail(host, "it threw something that is not a std::exception");
    }
    return -1;
  }

  static void* create(WeftContract* raw) noexcept {
    Instance* instance = nullptr;
    Contract contract(*raw);
    guarded(raw, [&] { instance = new Instance(contract); });
    return instance;
  }

  template <class Work>
  int32_t within(WeftCall* call, const Work& work) noexcept {
    return guarded(call, [&] {
      out.call_ = call;
      if constexpr (requires(Inputs inputs) { function.begin(inputs); }) {
        if (!std::exchange(begun, true)) function.begin(Inputs(call->inputs, input_count, -1));
      }
      work();
      call->current_key = -1;
      out.flush();
      out.flush_collections();
    });
  }

  static int32_t operate(void* instance, WeftCall* call) noexcept {
    Instance& self = *static_cast<Instance*>(instance);
    return self.within(call, [&] {
      const int32_t method = call->method;
      for (int32_t key = 0, count = call->key_count; key < count; ++key) {
        call->current_key = key;
        const Inputs inputs(call->inputs, self.input_count, key);
        if constexpr (on_rows) {
          if (method == WEFT_ON_ROWS)
            self.function.operate_on_some_rows(inputs[self.main_input], self.out);
        }
        if constexpr (on_partition) {
          if (method == WEFT_ON_PARTITION)
            self.function.operate_on_partition(inputs[self.main_input], self.out);
        }
        if constexpr (on_inputs) {
          if (method == WEFT_ON_MULTIPLE_INPUTS)
            self.function.operate_on_multiple_inputs(inputs, self.out);
        }
      }
    });
  }

  static constexpr bool drains = requires(Function f, Emitter out) { f.drain_output_rows(out); };

  static int32_t drain(void* instance, WeftCall* call) noexcept {
    Instance& self = *static_cast<Instance*>(instance);
    return self.within(call, [&] {
      if constexpr (drains) self.function.drain_output_rows(self.out);
    });
  }

  static void destroy(void* instance) noexcept { delete static_cast<Instance*>(instance); }

  Function function;
  Emitter out;
  size_t input_count;
  size_t main_input = 0;
  bool begun = false;
};

/// Describes a function for `WEFT_PLUGIN`. `usage` is what `system.functions` shows.
template <class Function>
constexpr WeftFunction function(const char* name, const char* usage = "") {
  using Self = Instance<Function>;
  return {name,
          usage,
          (Self::on_rows ? WEFT_ON_ROWS : 0) | (Self::on_partition ? WEFT_ON_PARTITION : 0) |
              (Self::on_inputs ? WEFT_ON_MULTIPLE_INPUTS : 0),
          Self::create,
          Self::operate,
          Self::drains ? Self::drain : nullptr,
          Self::destroy};
}

}  // namespace weft::inline sdk

/// Makes this library a plugin with the given `weft::function`s. Use it once.
#define WEFT_PLUGIN(...)                                                                   \
  extern "C" WEFT_EXPORT const WeftPlugin* weft_plugin() {                                 \
    static const WeftFunction functions[] = {__VA_ARGS__};                                 \
    static const WeftPlugin plugin{WEFT_ABI_VERSION, sizeof functions / sizeof *functions, \
                                   functions};                                             \
    return &plugin;                                                                        \
  }
