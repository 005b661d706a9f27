#include "harness/diagnose/advice.h"

#include "harness/base/text.h"

#include <string.h>

enum { MOST_STEPS = 4 };

static void list_changes(char *text, size_t size, const contract *from, const contract *to) {
    bool fits = true;
    for (size_t i = 0; i < contract_option_count(); i++) {
        char old[CONTRACT_TEXT_SIZE], new[CONTRACT_TEXT_SIZE];
        if (contract_get(old, from, i) && contract_get(new, to, i) && strcmp(old, new) != 0) {
            fits &= text_append(text, size, "%s%s=%s", *text ? " " : "", contract_option_at(i).name,
                                new);
        }
    }
    text[0] = (char)(fits ? text[0] : '\0');
}

/* A class whose bound says nothing on these rows is no remedy. */
static bool follow(contract *claim, const char *advice, const judgement *before, retrial *again,
                   void *context) {
    diagnosis next;
    reason unasked;
    for (int step = 0; step < MOST_STEPS && *advice != '\0'; step++) {
        judgement judged;
        if (!contract_parse(claim, advice, &unasked) || !again(&judged, &next, claim, context)) {
            return false;
        }
        if (judged.failed_rows == 0) {
            return judged.unjudged.length == 0 || before->unjudged.length > 0;
        }
        const bool leads =
            next.advice[0].cause != NULL && strcmp(next.advice[0].cause, next.cause) == 0;
        /* That would declare a second fault away, or the rest of this one. */
        advice = leads && strcmp(next.cause, "looser-class") != 0 ? next.advice[0].declares : "";
    }
    return false;
}

void advice_try(diagnosis *found, const contract *claim, const judgement *before, retrial *again,
                void *context) {
    for (size_t i = 0; i < MOST_ADVICE; i++) {
        char *declares = found->advice[i].declares;
        contract other = *claim;
        const bool holds = follow(&other, declares, before, again, context);
        declares[0] = '\0';
        if (holds) {
            list_changes(declares, sizeof found->advice[i].declares, claim, &other);
        }
    }
}
