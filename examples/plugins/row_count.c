/* A plugin in plain C, straight on the ABI: each key, and how many rows it has. */

#include <stddef.h>

#include <weft/plugin_abi.h>

enum { batch_rows = 1024 };

static void* create(WeftContract* contract) {
  static int no_state;
  if (contract->add_keys(contract) < 0 ||
      contract->add_output(contract, "rows", "LONG", WEFT_INT64) < 0)
    return NULL;
  contract->complete(contract);
  return &no_state;
}

static int32_t operate(void* instance, WeftCall* call) {
  const int32_t* starts = call->inputs[0].key_starts;
  (void)instance;
  for (int32_t first = 0; first < call->key_count; first += batch_rows) {
    int64_t counts[batch_rows];
    int32_t keys[batch_rows];
    int32_t size = 0;
    for (; size < batch_rows && first + size < call->key_count; ++size) {
      keys[size] = first + size;
      counts[size] = starts[first + size + 1] - starts[first + size];
    }
    const void* buffers[] = {NULL, counts};
    const struct ArrowArray column = {.length = size, .n_buffers = 2, .buffers = buffers};
    const struct ArrowArray* columns[] = {&column};
    const WeftOutput output = {
        .row_count = size, .columns = columns, .column_count = 1, .keys = keys};
    if (call->emit(call, &output) < 0) return -1;
  }
  return 0;
}

static void destroy(void* instance) { (void)instance; }

const WeftPlugin* weft_plugin(void) {
  static const WeftFunction function = {
      "row_count",
      "row_count(ON t PARTITION BY k): each key and its number of rows",
      WEFT_ON_PARTITION,
      create,
      operate,
      NULL,
      destroy};
  static const WeftPlugin plugin = {WEFT_ABI_VERSION, 1, &function};
  return &plugin;
}
