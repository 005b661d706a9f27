#include "harness/diagnose/causes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const cause_spec causes[CAUSE_COUNT] = {
#define CAUSE(id, title, sort, ...) {.name = (title), .kind = (sort), .fix = __VA_ARGS__},
#include "harness/diagnose/causes.def"
};

cause_id cause_find(const char *name) {
    cause_id cause = CAUSE_COUNT - 1;
    while (cause != CAUSE_UNKNOWN && strcmp(causes[cause].name, name) != 0) {
        cause--;
    }
    return cause;
}

void ranking_add(ranking *list, cause_id cause, fit how, const char *format, ...) {
    if (how > list->fits[cause]) {
        char text[sizeof list->explanation];
        va_list values;
        va_start(values, format);
        vsnprintf(text, sizeof text, format, values);
        va_end(values);
        char *advice = text;
        strsep(&advice, ADVISING);
        snprintf(list->advice[cause], sizeof list->advice[cause], "%s", advice ? advice : "");
        if (how >= LAST_RESORT && how > list->fits[list->leader]) {
            list->leader = cause;
            memcpy(list->explanation, text, sizeof text);
        }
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
            names[count++] = causes[cause].name;
        }
    }
    while (count < OTHER_CAUSES) {
        names[count++] = NULL;
    }
}

/* The leader's comes first. A looser class would excuse nearly any slight fault. */
static void list_advice(diagnosis *found, const ranking *list) {
    memset(found->advice, 0, sizeof found->advice);
    for (size_t i = 0, count = 0; i < CAUSE_COUNT && count < MOST_ADVICE; i++) {
        const cause_id cause = (list->leader + i) % CAUSE_COUNT;
        if (list->advice[cause][0] != '\0' && (i == 0 || cause != CAUSE_LOOSER_CLASS)) {
            found->advice[count].cause = causes[cause].name;
            memcpy(found->advice[count++].declares, list->advice[cause], sizeof *list->advice);
        }
    }
}

void ranking_conclude(diagnosis *found, const ranking *list) {
    snprintf(found->cause, sizeof found->cause, "%s", causes[list->leader].name);
    snprintf(found->explanation, sizeof found->explanation, "%s",
             list->explanation[0] != '\0' ? list->explanation
                                          : "The evidence fits no known cause.");
    found->is_confirmed = list->fits[list->leader] == CONFIRMED;
    list_advice(found, list);
    list_others(found->also_fits, list, FITS, CONFIRMED);
    list_others(found->not_ruled_out, list, NOT_RULED_OUT, LAST_RESORT);
}
