/* librowcert: the reference, the judge and the suite, for use from a program. docs/library.md is
 * its guide.
 *
 * Every function that can fail returns NULL on success, or a message that stays valid until the
 * thread's next call. Handles are opaque and everything is chosen by name, so later releases add
 * operations, formats and options without changing this interface. A handle serves one thread at
 * a time, rowcert_runner_stop() apart. Destroying or stopping NULL does nothing, and NULL for any
 * other argument but `declares` is an error.
 */
#ifndef ROWCERT_ROWCERT_H
#define ROWCERT_ROWCERT_H

#include <rowcert/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ROWCERT_API __attribute__((visibility("default")))

ROWCERT_API const char *rowcert_version(void);

/* Reports: what the judge or a run found. */

typedef struct rowcert_report rowcert_report;

/* The exit statuses of the `rowcert` command. Only ROWCERT_CONFORMS is a pass. */
typedef enum rowcert_verdict {
    ROWCERT_CONFORMS = 0,
    ROWCERT_DOES_NOT_CONFORM = 1,
    ROWCERT_NO_VERDICT = 3
} rowcert_verdict;

/* ROWCERT_NO_VERDICT for NULL, which is what a failed call leaves. */
ROWCERT_API rowcert_verdict rowcert_report_verdict(const rowcert_report *report);
/* The summary with its findings, and report.json. Both live as long as the report. For NULL they
 * say that there is none. */
ROWCERT_API const char *rowcert_report_text(const rowcert_report *report);
ROWCERT_API const char *rowcert_report_json(const rowcert_report *report);
/* Writes what `rowcert run --out` does. */
ROWCERT_API const char *rowcert_report_write(const rowcert_report *report, const char *folder);
/* Removes a report that passes from the folder. Call it before a run, which may end without one. */
ROWCERT_API const char *rowcert_report_withdraw(const char *folder);

ROWCERT_API void rowcert_report_destroy(rowcert_report *report);

/* Problems: tensors of your own, in host memory. They have the names and shapes that rowcert_call
 * gives them, and are dense, row-major and in the machine's byte order. */

typedef struct rowcert_problem rowcert_problem;

/* `op`, `dtype` and `declares` are as in rowcert_kernel. `declares` also takes "profile=NAME". */
ROWCERT_API const char *rowcert_problem_create(rowcert_problem **created, const char *op,
                                               const char *dtype, const char *declares);
ROWCERT_API void rowcert_problem_destroy(rowcert_problem *problem);

/* The problem as JSON, valid as long as it is. "inputs" and "outputs" list the tensors in order,
 * each with "name", "dtype" ("i64" for an index) and "axes", such as ["rows", "columns"], and with
 * "optional" if it may be left out. "parameters" lists the scalars, which are set as tensors of one
 * value. "terms" names what `takes` may list, and "term" marks those that it does. "declares" maps
 * each option that bears on the operation to its value. */
ROWCERT_API const char *rowcert_problem_describe(const rowcert_problem *problem);

/* Sets the sizes, and forgets any tensors. `parts` is 1 unless the operation merges parts. */
ROWCERT_API const char *rowcert_problem_resize(rowcert_problem *problem, size_t rows,
                                               size_t columns, size_t parts);
/* The same with a size for each of the axes that rowcert_problem_describe() lists as "axes". For
 * attention those are the batch, heads, key heads, queries, keys and the head size, and for topk
 * the rows, the columns and k. */
ROWCERT_API const char *rowcert_problem_reshape(rowcert_problem *problem, const size_t *sizes,
                                                size_t count);
/* Lends a tensor to the problem; nothing is copied. `bytes` must be just its size. For a first
 * tile of flash_update, set neither "max_in" nor "sum_in". The values of a term are checked here.
 */
ROWCERT_API const char *rowcert_problem_set(rowcert_problem *problem, const char *tensor,
                                            const void *data, size_t bytes);
/* Says where rowcert_reference() is to put an output. */
ROWCERT_API const char *rowcert_problem_want(rowcert_problem *problem, const char *tensor,
                                             void *result, size_t bytes);

/* Works out the outputs that are wanted, correctly rounded. */
ROWCERT_API const char *rowcert_reference(const rowcert_problem *problem);
/* Judges the outputs against the inputs. A wrong result is a report, not an error. */
ROWCERT_API const char *rowcert_judge(rowcert_report **report, const rowcert_problem *problem);

/* Runners: a suite, run on kernels that live in this process. */

typedef struct rowcert_runner rowcert_runner;

ROWCERT_API const char *rowcert_runner_create(rowcert_runner **created);
ROWCERT_API void rowcert_runner_destroy(rowcert_runner *runner);

/* "suite", "seed", "kernel", "case", "op", "dtype" and "threads" are as for `rowcert run`, and
 * "shrink" and "diagnosis" are yes or no. "backend", "device" and "driver" are names for the
 * report, in place of the plugin's own. "replay" names a reproducer's file, to be tried in place of
 * the suite on a plugin of one kernel. */
ROWCERT_API const char *rowcert_runner_set(rowcert_runner *runner, const char *option,
                                           const char *value);

/* A launch of rowcert_run() has at least this many guard bytes before and after each tensor. One
 * that works on copies of the tensors can copy these too, there and back, to have them checked. */
#define ROWCERT_GUARD_BYTES 256

/* The plugin is for back end "host" or has a device of its own. Its functions are called on this
 * thread, so unlike `rowcert run` this does not outlive a kernel that crashes or hangs. */
ROWCERT_API const char *rowcert_run(rowcert_report **report, rowcert_runner *runner,
                                    const rowcert_plugin *plugin);
/* Ends this runner's run early, and any later one: their reports are incomplete and no pass. It
 * may be called from a launch, another thread or a signal handler. */
ROWCERT_API void rowcert_runner_stop(rowcert_runner *runner);

#ifdef __cplusplus
}
#endif

#endif
