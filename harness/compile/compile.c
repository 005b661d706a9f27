#include "harness/compile/compile.h"

#include "harness/base/text.h"
#include "harness/compile/program.h"
#include "harness/compile/rewrite.h"
#include "harness/run/loader.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const compile_request *asked;
    const char *compiler;
    char *kit;             /* the folder of headers and run times */
    char folder[PATH_MAX]; /* for what is made on the way */
} job;

static bool has_flag(const job *work, const char *glob) {
    char *const *flag = work->asked->flags;
    while (*flag != NULL && !text_matches(glob, *flag)) {
        flag++;
    }
    return *flag != NULL;
}

static bool is_for_executor(const job *work) {
    return text_matches("sim*", work->asked->backend);
}

/* Without a card to ask, nvcc builds for all that it knows, and hipcc for an MI200. */
static void add_card_flags(program *line, const job *work) {
    const bool is_cuda = strcmp(work->asked->backend, "cuda") == 0;
    program_add_words(line, "-O3 -std=c++17");
    program_add_words(line, is_cuda ? "-Xcompiler=-fPIC,-fvisibility=hidden,-ffunction-sections"
                                    : "-fPIC -fvisibility=hidden -ffunction-sections");
    if (has_flag(work, "-*arch*") || has_flag(work, "-gencode*") ||
        has_flag(work, "--generate-code*")) {
        return;
    }
    if (is_cuda) {
        program_add(line, "-arch=%s", access("/dev/nvidiactl", F_OK) == 0 ? "native" : "all-major");
    } else if (access("/dev/kfd", F_OK) != 0) {
        program_add(line, "--offload-arch=gfx90a");
    }
}

/* The user's flags come last, so that they win. */
static program start_line(const job *work, const char *file) {
    program line = {0};
    program_add_words(&line, work->compiler);
    program_add(&line, "-I%s/include", work->kit);
    if (!is_for_executor(work)) {
        add_card_flags(&line, work);
    } else if (file != NULL) {
        program_add_words(
            &line,
            "-O2 -g1 -fPIC -fvisibility=hidden -fno-strict-aliasing "
            "-ffp-contract=off -fno-math-errno -fno-optimize-sibling-calls "
            "-ffunction-sections -Wno-narrowing -Wno-attributes -Wno-unused-command-line-argument "
            "-Drowcert_plugin_entry=rowcert_plugin_entry_in_source");
    }
    if (is_for_executor(work) && file != NULL && !text_matches("*.c", file)) {
        program_add(&line, "-I%s/dialect", work->kit);
        program_add(&line, "-DROWCERT_WAVE_SIZE=%s", work->asked->backend + strlen("sim"));
        program_add_words(&line,
                          work->asked->has_worst_intrinsics ? "-DROWCERT_WORST_INTRINSICS" : "");
        program_add_words(&line, "-std=gnu++17 -include");
        program_add(&line, text_matches("*.hip", file) ? "hip/hip_runtime.h" : "cuda_runtime.h");
    }
    program_add_all(&line, work->asked->flags);
    return line;
}

static void add_source(program *line, const job *work, const char *file) {
    if (is_for_executor(work)) {
        program_add_words(line, text_matches("*.c", file) ? "-x c" : "-x c++");
    }
    program_add(line, "%s%s", file[0] == '-' ? "./" : "", file);
}

static compile_status write_rules(const job *work, const char *file, reason *why) {
    program line = start_line(work, file);
    program_add_words(&line, is_for_executor(work) ? "-M -MQ" : "-M -MT");
    program_add(&line, "%s", work->asked->output);
    add_source(&line, work, file);
    return program_run(&line, work->asked->depfile, "list what the source includes", why);
}

/* ---- For the CPU executor ---- */

static bool rewrite_file(const char *path, bool *is_from_clang, reason *why) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "r");
    bool done = file != NULL && getdelim(&text, &size, '\0', file) >= 0;
    *is_from_clang = done && strstr(text, "struct sim_built_by_clang;") != NULL;
    file = done ? freopen(path, "w", file) : file;
    done = done && file != NULL && rewrite_source(file, text);
    done = (file == NULL || fclose(file) == 0) && done;
    free(text);
    return done || reason_set(why, "%s cannot be rewritten: %s", path, strerror(errno));
}

static compile_status build_object(const job *work, const char *file, size_t number, reason *why) {
    char middle[PATH_MAX + 32];
    snprintf(middle, sizeof middle, "%s/%zu.ii", work->folder, number);
    program line = start_line(work, file);
    add_source(&line, work, file);
    if (!text_matches("*.c", file)) {
        program_add(&line, "-E");
        bool is_from_clang;
        const compile_status status = program_run(&line, middle, "read the source", why);
        if (status != COMPILE_DONE || !rewrite_file(middle, &is_from_clang, why)) {
            return status != COMPILE_DONE ? status : COMPILE_IMPOSSIBLE;
        }
        /* The run time answers the sanitizers' calls itself. */
        line = start_line(work, file);
        program_add(&line, "-fsanitize=thread,alignment,object-size");
        program_add_words(&line, is_from_clang ? "-mllvm -tsan-distinguish-volatile"
                                               : "--param=tsan-distinguish-volatile=1 "
                                                 "--param=tsan-instrument-func-entry-exit=0");
        program_add(&line, "%s", middle);
    }
    program_add(&line, "-c");
    program_add(&line, "-o%s/%zu.o", work->folder, number);
    return program_run(&line, NULL, "compile the source for the CPU executor", why);
}

static void write_escaped(FILE *file, const char *word) {
    for (fputc(' ', file); *word != '\0'; word++) {
        fprintf(file, "\\%03o", (unsigned char)*word);
    }
}

/* A source with the text that reports give as the plugin's compiler. */
static bool write_signature(const job *work, const char *path, reason *why) {
    FILE *file = fopen(path, "w");
    if (file != NULL) {
        fputs("extern \"C\" const char rowcert_compiled_with[] = \"rowcert compile,", file);
        write_escaped(file, work->compiler);
        fputs(" \" __VERSION__ \"", file);
        for (char *const *flag = work->asked->flags; *flag != NULL; flag++) {
            write_escaped(file, *flag);
        }
        fprintf(file, "%s\";\n", work->asked->has_worst_intrinsics ? ", worst intrinsics" : "");
    }
    return (file != NULL && fclose(file) == 0) ||
           reason_set(why, "%s cannot be written: %s", path, strerror(errno));
}

static compile_status build_for_executor(const job *work, reason *why) {
    char source[PATH_MAX + 32], runtime[PATH_MAX + 32];
    snprintf(source, sizeof source, "%s/signature.cpp", work->folder);
    snprintf(runtime, sizeof runtime, "%s/%s.o", work->kit, work->asked->backend);
    if (access(runtime, R_OK) != 0) {
        reason_write(why, "this rowcert was built without a run time for %s", work->asked->backend);
        return COMPILE_IMPOSSIBLE;
    }
    compile_status status = write_signature(work, source, why) ? COMPILE_DONE : COMPILE_IMPOSSIBLE;
    size_t count = 0;
    for (; status == COMPILE_DONE && work->asked->files[count] != NULL; count++) {
        status = build_object(work, work->asked->files[count], count, why);
    }
    if (status != COMPILE_DONE) {
        return status;
    }
    /* Libraries among the flags must follow the objects. */
    program line = {0};
    program_add_words(&line, work->compiler);
    for (size_t i = 0; i < count; i++) {
        program_add(&line, "%s/%zu.o", work->folder, i);
    }
    program_add_all(&line, (char *[]){source, runtime, NULL});
    program_add_words(&line, "-shared -fPIC -Wl,-z,defs,-Bsymbolic,--gc-sections -ldl");
    program_add_all(&line, work->asked->flags);
    program_add(&line, "-o%s", work->asked->output);
    return program_run(&line, NULL,
                       "link the plugin. One file must include <rowcert/plugin.h> and define "
                       "rowcert_plugin_entry(), and all that it calls must be in the files",
                       why);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static compile_status build_in_scratch(job *work, reason *why) {
    const char *parent = getenv("TMPDIR");
    parent = parent != NULL && parent[0] != '\0' ? parent : P_tmpdir;
    if (!text_append(work->folder, sizeof work->folder, "%s/rowcert-XXXXXX", parent) ||
        mkdtemp(work->folder) == NULL) {
        reason_write(why, "no folder can be made in %s: %s", parent, strerror(errno));
        return COMPILE_IMPOSSIBLE;
    }
    const compile_status status = build_for_executor(work, why);
    (void)nftw(work->folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS); /* the plugin is made anyway */
    return status;
}

/* ---- For a card ---- */

static compile_status build_for_card(const job *work, reason *why) {
    program line = start_line(work, NULL);
    for (char *const *file = work->asked->files; *file != NULL; file++) {
        add_source(&line, work, *file);
    }
    /* As for the executor, code that is never called may call what is not in the files. */
    program_add_words(&line, "-shared -Xlinker --gc-sections -o");
    program_add(&line, "%s", work->asked->output);
    return program_run(&line, NULL, "build the plugin", why);
}

static const char *compiler_for(const char *backend) {
    static const char *const variables[] = {"CUDACXX", "HIPCXX", "CXX", "CXX"};
    static const char *const usual[] = {"nvcc", "hipcc", "c++", "c++"};
    const int which = text_find(target_backends, backend);
    const char *named = getenv(variables[which]);
    return named != NULL && named[strspn(named, " ")] != '\0' ? named : usual[which];
}

compile_status compile_plugin(const compile_request *request, reason *why) {
    job work = {request, compiler_for(request->backend), loader_find("compile"), ""};
    if (work.kit == NULL) {
        reason_write(why, "this rowcert lacks its folder `compile`, which lies beside its modules");
        return COMPILE_IMPOSSIBLE;
    }
    compile_status status =
        is_for_executor(&work) ? build_in_scratch(&work, why) : build_for_card(&work, why);
    if (request->depfile != NULL && status == COMPILE_DONE) {
        (void)unlink(request->depfile); /* there may be none */
        for (char *const *file = request->files; status == COMPILE_DONE && *file != NULL; file++) {
            status = write_rules(&work, *file, why);
        }
    }
    free(work.kit);
    return status;
}
