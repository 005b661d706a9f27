/* The parts of the report document. Whatever returns JSON returns a new reference, or NULL if
 * memory is short.
 *
 * A document has *records*, which come from the run (its evidence, and each kernel's declaration,
 * cases and profile), and *summaries*, which document_assemble() alone derives from them. That is
 * why joined shards equal a single run. */
#pragma once

#include "harness/base/stored.h"
#include "harness/report/report.h"

enum { REPORT_FORMAT_VERSION = 1 };

enum { STATUS_CONFORMS, STATUS_DOES_NOT_CONFORM, STATUS_ERROR, STATUS_NO_VERDICT };

/* A whole document from the `run`, `times` and `kernels` of `records`, whose summaries are ignored.
 * It shares the cases with `records`, and sets their waiver marks. `waivers` is a list, or NULL. */
json_t *document_assemble(const json_t *records, const json_t *waivers);

/* One kernel's entry, summaries and all, from its records. */
json_t *kernel_summarize(const json_t *records, const json_t *run, const json_t *waivers);

/* Marks a failure as `counted_as` the cause that its study found, or one that explains it and more
 * of the kernel's cases, which are in order. False if memory is short. */
bool causes_fold(const json_t *cases);

/* The cause of the finding that a failure belongs to. */
const char *cause_counted(const json_t *wrong);

/* Groups a kernel's failing cases, which are in order, by cause and waiver. */
json_t *findings_gather(const json_t *kernel, const json_t *cases, const json_t *run,
                        const json_t *waivers);

/* The options and values under which all these cases, which count for `cause`, pass; or NULL. */
json_t *advice_gather(const json_t *cases, const char *cause, const json_t *kernel);

/* False if `more` is empty, or goes against `total`. */
bool advice_merge(json_t *total, const json_t *more);

/* Where a finding holds, in sentences, from its `own` cases and `all` of its kernel's. */
json_t *extent_tell(const json_t *own, const json_t *all, const json_t *kernel,
                    const json_t *study);

/* A grid (grid.h) of the verdicts, by operation and format. */
json_t *overview_of(const json_t *report);

/* Where in a report's folder the reproducer of a kernel's cause is kept. */
json_t *reproducer_path(const char *kernel, const char *cause);

/* Names the values whose bits are set, for each convention that has any. */
json_t *conventions_to_json(const unsigned masks[CONVENTION_COUNT]);

json_t *profile_to_json(const profile *measured);
/* False if it is not one that profile_to_json() could have made. */
bool profile_from_json(profile *measured, const json_t *stored);

/* Reads a report.json, or the one in a folder, and checks its records. */
json_t *document_load(const char *path, reason *why);

/* Joins loaded reports, the shards of one run. With `waivers` NULL, theirs are kept. Returns 0, or
 * with `why` set the exit status: 3 for a repeated or foreign shard. Missing ones are named in the
 * document. The first report is used up. */
int document_join(json_t **joined, const json_t *reports, char *const *paths, const json_t *waivers,
                  reason *why);
