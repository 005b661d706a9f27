/* A theory is read in two ways. Open, in the one unit that is named after it, its symbols have
 * their definitions and its facts are proved. See closed.h for the other way. */
#undef IS
#undef READS
#undef FACT
#define IS(...) = (__VA_ARGS__)
#define READS(...)
#define FACT check lemma
