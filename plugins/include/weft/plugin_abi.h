/* The border between Weft and a plugin, in plain C. C++ authors use <weft/plugin.hpp> instead.
 *
 * A plugin is a shared library that exports weft_plugin(). Weft negotiates a contract with one of
 * its functions while planning, and again to make each instance, which must then say the same. An
 * instance is used by one thread at a time; several run at once. Pointers that Weft passes are
 * valid until the call returns, unless it says otherwise. Text is UTF-8. */
#ifndef WEFT_PLUGIN_ABI_H
#define WEFT_PLUGIN_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_ABI_VERSION 1
#define WEFT_EXPORT __attribute__((visibility("default")))
/* Every chunk of an input but the last has this many rows. */
#define WEFT_CHUNK_ROWS 65536

/* The two structs of the Arrow C Data Interface, under the guard that its specification gives. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};
#endif

/* How a column lies in an ArrowArray. A plugin names the layout that it expects beside each SQL
 * type, so that a mismatch is an error while planning. */
enum {
  WEFT_BITS,   /* BOOL */
  WEFT_INT32,  /* INT; DATE, in days; TIME(0) and TIME(3) */
  WEFT_INT64,  /* LONG; TIME(6), TIME(9) and the TIMESTAMPs, in their own steps */
  WEFT_DOUBLE, /* DOUBLE */
  WEFT_TEXT /* STRING, SYMBOL and BLOB. In: int32 codes into a dictionary with int64 offsets, whose
               entries need not be distinct. Out: plain, with int32 offsets. */
};

enum { WEFT_OTHER, WEFT_BOOLEAN, WEFT_INTEGER, WEFT_FRACTIONAL, WEFT_TEXTUAL, WEFT_TEMPORAL };

typedef struct WeftField {
  const char* name;
  const char* type;       /* As in SQL, such as "TIME(3)". */
  int32_t kind;           /* WEFT_OTHER and its like. */
  int64_t nanos_per_tick; /* One step of a WEFT_TEMPORAL column. */
} WeftField;

enum { WEFT_ANY_ROWS, WEFT_KEYED, WEFT_DIMENSION };

typedef struct WeftInput {
  const char* name; /* Its alias, or else its table's name. */
  int32_t kind;     /* WEFT_ANY_ROWS and its like. */
  int32_t column_count;
  const WeftField* columns;
  int32_t key_count;   /* Of PARTITION BY. */
  int32_t order_count; /* Of ORDER BY. */
} WeftInput;

enum { WEFT_NULL, WEFT_LITERAL, WEFT_EXPRESSION, WEFT_STAR };

/* One item of a clause: `value [AS alias]`, or `function(value OF symbols) [AS alias]`. */
typedef struct WeftValue {
  int32_t kind;         /* WEFT_NULL and its like. */
  const char* text;     /* A literal's value, a bare word, or else "an expression". */
  double number;        /* A literal as a number, or an INTERVAL in seconds; otherwise NaN. */
  const char* alias;    /* Or NULL. */
  const char* function; /* In lower case; or NULL. */
  int32_t symbol_count;
  const char* const* symbols;
} WeftValue;

typedef struct WeftClause {
  const char* name; /* In lower case. */
  int32_t value_count;
  const WeftValue* values;
} WeftClause;

enum { WEFT_KEEPS_PARTITIONING = 1, WEFT_KEEPS_ORDER = 2 };

enum { WEFT_REFRESH_STALE, WEFT_REFRESH_ALWAYS, WEFT_REFRESH_NEVER };

typedef struct WeftContract WeftContract;

/* Each function gives -1 if it fails. Weft has then noted why, and the plugin should return NULL.
 */
struct WeftContract {
  int32_t input_count;
  const WeftInput* inputs;
  int32_t clause_count;
  const WeftClause* clauses;

  /* A clause that is never used is an error. Gives its index, or -1, which is no failure, if
   * absent. */
  int32_t (*use_clause)(WeftContract*, const char* name);
  /* Each gives the index of a column of the input, and describes it in `field` unless that is NULL.
   * `bind` adds a column that Weft computes from an item of a clause. */
  int32_t (*find_column)(WeftContract*, int32_t input, const char* name, WeftField* field);
  int32_t (*bind)(WeftContract*, int32_t input, int32_t clause, int32_t value, WeftField* field);
  /* Asks for a column, converted to `type`, and gives its place in the input's chunks. Only what is
   * asked for is read. The type "TICKS" is a date or a time as WEFT_INT64 steps. */
  int32_t (*read)(WeftContract*, int32_t input, int32_t column, const char* type, int32_t layout);

  /* The output is the columns of the next three, in the order of the calls. */
  int32_t (*add_output)(WeftContract*, const char* name, const char* type, int32_t layout);
  /* A column that Weft copies from whichever row of an input a cursor names. */
  int32_t (*add_copy)(WeftContract*, const char* name, int32_t cursor, int32_t column);
  /* The PARTITION BY values, under the names that the first keyed input gives them. */
  int32_t (*add_keys)(WeftContract*);
  int32_t (*add_cursor)(WeftContract*, int32_t input);

  /* What applies where the call gives the input no PARTITION BY, or no ORDER BY. The column -1 says
   * that any rows will do, so that a group of mr need not come as one key. */
  int32_t (*need_partitioning)(WeftContract*, int32_t input, int32_t column);
  int32_t (*need_order)(WeftContract*, int32_t input, int32_t column, int32_t descending);
  /* Promises that cursor 0 always names a row, and for WEFT_KEEPS_ORDER never goes back. */
  int32_t (*keep)(WeftContract*, int32_t flags);
  /* A partition function that Weft runs, with the same clauses, on each part of the input before
   * the parts meet. Its output is this function's input. */
  int32_t (*set_combiner)(WeftContract*, const char* function);

  /* Says that equal inputs may give other rows, so that an IMDC of them is never found fresh. */
  int32_t (*set_volatile)(WeftContract*);

  /* Ties the output to an IMDC. While that is usable, the function is not run and its input is not
   * read. A size of -1 is the default, and `refresh` is WEFT_REFRESH_STALE or its like. */
  int32_t (*tie_output)(WeftContract*, const char* imdc, int64_t memory_mb, int32_t refresh);
  /* Makes the function's IMDCs last for the session, and not just the statement. */
  int32_t (*use_session_scope)(WeftContract*);
  /* Gives the number of an IMDC's columns, and points `columns` at them; or 0 if it is absent. */
  int32_t (*find_imdc)(WeftContract*, const char* imdc, const WeftField** columns);
  /* Gives the index of a further DIMENSION input that is the IMDC. The first time, this fails, and
   * Weft negotiates again with the input added. */
  int32_t (*add_imdc_input)(WeftContract*, const char* imdc);

  int32_t (*complete)(WeftContract*);
  int32_t (*fail)(WeftContract*, const char* message);
};

/* The rows of one input for one call. */
typedef struct WeftRows {
  const struct ArrowSchema* schema; /* A struct with a child for each `read`. */
  int64_t chunk_count;
  const struct ArrowArray* chunks; /* Offsets are 0. Weft releases them. */
  int64_t row_count;
  /* Key k has the rows from key_starts[k] up to key_starts[k + 1], counted through all the chunks.
   * NULL for a DIMENSION input, whose rows stay valid for as long as the instance lives. */
  const int32_t* key_starts;
} WeftRows;

typedef struct WeftOutput {
  int64_t row_count;
  const struct ArrowArray* const* columns; /* One for each `add_output`. Weft copies them. */
  int32_t column_count;
  const int32_t* const* cursors; /* For each cursor, the input row of each row; -1 gives NULLs. */
  const int32_t* keys;           /* The key of each row, if there was an `add_keys`; or -1. */
} WeftOutput;

enum { WEFT_ON_ROWS = 1, WEFT_ON_PARTITION = 2, WEFT_ON_MULTIPLE_INPUTS = 4 };

typedef struct WeftColumn {
  const char* name;
  const char* type;
  int32_t layout;
} WeftColumn;

typedef struct WeftCall WeftCall;

/* Many whole keys at once. Without PARTITION BY, it is some rows, as one key. An instance finds
 * this at one address in all its calls. */
struct WeftCall {
  int32_t method; /* One of the function's WEFT_ON_ROWS and its like. */
  int32_t key_count;
  const WeftRows* inputs;
  /* The plugin keeps this up to date, so that a failure or a crash can name the key. */
  volatile int32_t current_key;

  /* Each gives -1 if the plugin should return at once. */
  int32_t (*emit)(WeftCall*, const WeftOutput*);
  int32_t (*fail)(WeftCall*, const char* message);

  /* The instance's own part of an IMDC. `create_imdc` gives a handle. The rows of a finalised one
   * stay valid for as long as the instance lives. */
  int32_t (*create_imdc)(WeftCall*, const char* name, int32_t column_count,
                         const WeftColumn* columns, int64_t memory_mb);
  int32_t (*append_imdc)(WeftCall*, int32_t handle, const WeftOutput*);
  int32_t (*finalise_imdc)(WeftCall*, int32_t handle, const WeftRows** rows);
  int32_t (*remove_imdc)(WeftCall*, const char* name);
};

typedef struct WeftFunction {
  const char* name;
  const char* usage;
  int32_t methods;
  /* Gives the new instance, or NULL. */
  void* (*create)(WeftContract*);
  /* Each gives 0, or -1 for a failure. `drain` may be NULL, and its call has no keys. */
  int32_t (*operate)(void* instance, WeftCall*);
  int32_t (*drain)(void* instance, WeftCall*);
  void (*destroy)(void* instance);
} WeftFunction;

typedef struct WeftPlugin {
  int32_t abi_version;
  int32_t function_count;
  const WeftFunction* functions;
} WeftPlugin;

WEFT_EXPORT const WeftPlugin* weft_plugin(void);

#ifdef __cplusplus
}
#endif
#endif
