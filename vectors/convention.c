#include "vectors/convention.h"

const convention conventions[CONVENTION_COUNT] = {
    [CONVENTION_MASKED_ROW] = {"masked-row", {"nan", "zero"}, "What a row of all -inf gives"},
    [CONVENTION_TIES] = {"ties",
                         {"first", "last", "any"},
                         "Which of equal entries argmax and topk prefer"},
    [CONVENTION_NAN] = {"nan", {"wins", "skipped", "unspecified"}, "How argmax and topk treat NaN"},
    [CONVENTION_SUBNORMALS] = {"subnormals",
                               {"either", "keep", "flush"},
                               "What becomes of magnitudes below 2^-126"},
    [CONVENTION_LSE_BASE] = {"lse-base", {"e", "2"}, "The base of merge_attention's log-sum-exp"},
    [CONVENTION_EMPTY_LSE] = {"empty-lse",
                              {"-inf", "+inf", "either"},
                              "The log-sum-exp that marks an empty part"},
};
