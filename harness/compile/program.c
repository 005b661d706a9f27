#include "harness/compile/program.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void program_add(program *line, const char *format, ...) {
    char *word;
    va_list arguments;
    va_start(arguments, format);
    const bool is_made = vasprintf(&word, format, arguments) >= 0;
    va_end(arguments);
    line->is_short_of_memory |= !is_made || argz_add(&line->words, &line->bytes, word) != 0;
    free(is_made ? word : NULL);
}

void program_add_all(program *line, char *const *words) {
    for (; *words != NULL; words++) {
        program_add(line, "%s", *words);
    }
}

void program_add_words(program *line, const char *text) {
    line->is_short_of_memory |= argz_add_sep(&line->words, &line->bytes, text, ' ') != 0;
}

/* Returns an error number. */
static int spawn(pid_t *child, char *const *arguments, const char *output) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error != 0) {
        return error;
    }
    if (output != NULL) {
        error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output,
                                                 O_WRONLY | O_CREAT | O_APPEND, 0666);
    }
    if (error == 0) {
        error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

compile_status program_run(program *line, const char *output, const char *what, reason *why) {
    char **arguments = calloc(argz_count(line->words, line->bytes) + 1, sizeof *arguments);
    compile_status status = COMPILE_IMPOSSIBLE;
    reason_write(why, "out of memory");
    if (arguments != NULL && !line->is_short_of_memory) {
        argz_extract(line->words, line->bytes, arguments);
        pid_t child;
        int ending = 0;
        const int error = spawn(&child, arguments, output);
        if (error != 0 || waitpid(child, &ending, 0) != child) {
            reason_write(why, "%s cannot be run: %s", arguments[0],
                         strerror(error ? error : errno));
        } else {
            reason_write(why, "%s could not %s", arguments[0], what);
            status = ending == 0 ? COMPILE_DONE : COMPILE_REJECTED;
        }
    }
    free((void *)arguments);
    free(line->words);
    *line = (program){0};
    return status;
}
