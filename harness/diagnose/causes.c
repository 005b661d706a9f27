#include "harness/diagnose/causes.h"

#include <stdarg.h>
#include <stdio.h>

static const char *const cause_names[CAUSE_COUNT] = {
#define CAUSE(id, name) name,
#include "harness/diagnose/causes.def"
};

void ranking_add(ranking *list, cause_id cause, fit how, const char *format, ...) {
    if (how >= LAST_RESORT && how > list->fits[list->leader]) {
        list->leader = cause;
        va_list values;
        va_start(values, format);
        vsnprintf(list->explanation, sizeof list->explanation, format, values);
        va_end(values);
    }
    list->fits[cause] = how > list->fits[cause] ? how : list->fits[cause];
}

void ranking_keep(ranking *list, cause_id cause) {
    list->fits[cause] = list->fits[cause] == RULED_OUT ? NOT_RULED_OUT : list->fits[cause];
}

static void list_others(const char *names[OTHER_CAUSES], const ranking *list, fit least, fit most) {
    size_t count = 0;
    for (cause_id cause = CAUSE_UNKNOWN + 1; cause < CAUSE_COUNT; cause++) {
        const bool belongs = list->fits[cause] >= least && list->fits[cause] <= most;
        if (belongs && cause != list->leader && count < OTHER_CAUSES) {
            names[count++] = cause_names[cause];
        }
    }
    while (count < OTHER_CAUSES) {
        names[count++] = NULL;
    }
}

void ranking_conclude(diagnosis *found, const ranking *list) {
    snprintf(found->cause, sizeof found->cause, "%s", cause_names[list->leader]);
    snprintf(found->explanation, sizeof found->explanation, "%s",
             list->explanation[0] != '\0' ? list->explanation
                                          : "The evidence fits no known cause.");
    list_others(found->also_fits, list, FITS, CONFIRMED);
    list_others(found->not_ruled_out, list, NOT_RULED_OUT, LAST_RESORT);
}
