/* rowcert run */
#include "harness/command/command.h"

#include "harness/base/text.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    KEY_KERNEL = 0x100,
    KEY_SHARD,
    KEY_THREADS,
    KEY_FAIL_FAST,
    KEY_NO_GUARDS,
    KEY_NO_SHRINK,
    KEY_NO_DIAGNOSIS
};
enum { MOST_SHARDS = 100000, BAR_WIDTH = 40 };

typedef struct {
    run_settings settings;
    target_request where;
    declarations declared;
    report_request report;
    int percent_drawn; /* -1 until the progress bar appears */
} run_request;

static atomic_bool stop_requested;

static void request_stop(int signal_number) {
    (void)signal_number;
    stop_requested = true;
}

static void parse_shard(run_settings *settings, const char *text, struct argp_state *state) {
    const char *cursor = text;
    uint64_t shard = 0;
    uint64_t count = 0;
    if (!text_read_number(&shard, &cursor) || *cursor++ != '/' ||
        !text_read_number(&count, &cursor) || *cursor != '\0' || shard < 1 || shard > count ||
        count > MOST_SHARDS) {
        argp_error(state, "--shard takes I/N, with I from 1 to N and N at most %d, not '%s'",
                   MOST_SHARDS, text);
    }
    settings->shard = shard;
    settings->shard_count = count;
}

static error_t parse(int key, char *value, struct argp_state *state) {
    run_request *request = state->input;
    run_settings *settings = &request->settings;
    switch (key) {
    case KEY_KERNEL:
        settings->chosen.kernel_glob = value;
        return 0;
    case KEY_SHARD:
        parse_shard(settings, value, state);
        return 0;
    case KEY_THREADS:
        settings->threads = (int)option_number(state, "--threads", value, 1, INT16_MAX);
        return 0;
    case KEY_FAIL_FAST:
        settings->fail_fast = true;
        return 0;
    case KEY_NO_GUARDS:
        settings->no_guards = true;
        return 0;
    case KEY_NO_DIAGNOSIS:
        settings->no_diagnosis = true;
        return 0;
    case KEY_NO_SHRINK:
        settings->no_shrink = true;
        return 0;
    case ARGP_KEY_ARG:
        argp_error(state, "'%s' is not an option; a plugin is given as --plugin FILE", value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool parse_arguments(run_request *request, int argc, char **argv) {
    static const struct argp_option list[] = {
        {"kernel", KEY_KERNEL, "GLOB", 0, "Only the kernels whose names match", 0},
        {"shard", KEY_SHARD, "I/N", 0, "Part I of N, counted from 1; `rowcert report` joins them",
         0},
        {"threads", KEY_THREADS, "N", 0, "Default: one for each core. Results are the same", 0},
        {"fail-fast", KEY_FAIL_FAST, NULL, 0, "Skip what remains after the first failure", 0},
        {"no-guards", KEY_NO_GUARDS, NULL, 0, "Allocate tensors exactly, for memory checkers", 0},
        {"no-shrink", KEY_NO_SHRINK, NULL, 0, "Do not reduce failures to small inputs", 0},
        {"no-diagnosis", KEY_NO_DIAGNOSIS, NULL, 0,
         "Give verdicts alone: look for no cause, and shrink nothing", 0},
        {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .doc =
            "Run a suite of cases on kernels, and judge the results."
            "\vThe suite is `standard` by default, and `smoke` for rowcert's own sound kernels on "
            "the CPU executor.\n\nExamples:\n"
            "  rowcert run --kernel 'softmax.looped.*' --dtype bf16\n"
            "  rowcert run --plugin ./mine.so --out report"};
    const shared_options shared = {&request->where, &request->settings.chosen, &request->declared,
                                   &request->report};
    return command_parse(&parser, request, shared, argc, argv);
}

static void draw_progress(void *context, uint64_t done, uint64_t total) {
    static const char filled[BAR_WIDTH + 1] = "########################################";
    int *drawn = context;
    const int percent = (int)(100.0 * (double)done / (double)total);
    if (percent != *drawn) {
        *drawn = percent;
        fprintf(stderr, "\r[%-*.*s] %3d%%", BAR_WIDTH, percent * BAR_WIDTH / 100, filled, percent);
    }
}

/* Every case takes megabytes and frees them. Left alone, the C library gives them back to the
 * system, which clears them again for the next. These are hints, so they may be refused. */
static void keep_freed_memory(void) {
    (void)mallopt(M_MMAP_THRESHOLD, 12 << 20);
    (void)mallopt(M_TOP_PAD, 24 << 20);
}

static void tell_choice(const target_description *chosen, const reason *passed_over) {
    page out = {.stream = stderr, .escape = page_plain};
    page_print(&out, "%s: running on %s (%s).\n",
               chosen->device.is_cpu ? "No GPU found" : "Found a GPU", chosen->backend,
               chosen->device.name);
    if (chosen->device.is_cpu) {
        page_print(&out, "Why: %s.\n", passed_over->text);
    }
}

static int run_and_report(run_request *request, target *subject) {
    run_settings *settings = &request->settings;
    const target_description *described = target_describe(subject);
    const bool is_demonstration =
        described->device.is_cpu && request->where.plugin == NULL && !request->where.faulty;
    if (settings->chosen.suite == SUITE_COUNT) {
        settings->chosen.suite = is_demonstration ? SUITE_SMOKE : SUITE_STANDARD;
    }
    settings->progress = isatty(STDERR_FILENO) ? draw_progress : NULL;
    settings->progress_context = &request->percent_drawn;
    settings->stop = &stop_requested;
    settings->chosen.declares = request->declared.text;
    const struct sigaction on_stop = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    if (sigaction(SIGINT, &on_stop, NULL) != 0 || sigaction(SIGTERM, &on_stop, NULL) != 0) {
        return command_fail(EXIT_NO_VERDICT, "Ctrl-C cannot be caught");
    }
    keep_freed_memory();
    run_result result;
    reason why;
    const bool ran = run_suite(&result, subject, settings, &why);
    if (request->percent_drawn >= 0) {
        fprintf(stderr, "\r%*s\r", BAR_WIDTH + 8, "");
    }
    const bool is_refused = !ran && strcmp(why.text, suite_too_wide) == 0;
    const int status = ran ? report_deliver(&result, &request->report, &why)
                           : (is_refused ? EXIT_USAGE : EXIT_NO_VERDICT);
    run_result_free(&result);
    return ran && status != EXIT_USAGE ? status : command_fail(status, "%s", why.text);
}

int command_run(int argc, char **argv) {
    run_request request = {.settings.chosen.suite = SUITE_COUNT, .percent_drawn = -1};
    reason why;
    if (!parse_arguments(&request, argc, argv)) {
        return EXIT_USAGE;
    }
    (void)signal(SIGPIPE, SIG_IGN); /* the run goes on if nobody reads its standard error */
    target *subject;
    const target_status opened = target_open(&subject, &request.where, &why);
    if (opened == TARGET_READY && request.where.backend == NULL && request.where.plugin == NULL) {
        tell_choice(target_describe(subject), &why);
    }
    const int status = opened == TARGET_READY
                           ? run_and_report(&request, subject)
                           : command_fail(command_status_of(opened), "%s", why.text);
    target_close(subject);
    report_request_clear(&request.report);
    return status;
}
