// The part of ICU's C interface that we use, declared here and found at run time, so that pgsmj builds and starts
// without ICU. Its signatures are stable across releases, but its symbols carry the release's number.
//
// A status above zero is a failure. A function that fills a buffer returns the length that it needs, fitting or not.

#include <stdbool.h>
#include <stdint.h>

typedef struct icu_collator icu_collator;

typedef struct {
	int32_t value;
	int status;
} icu_result;

typedef enum { ICU_LOWER, ICU_UPPER, ICU_TITLE } icu_case;

// icu_load finds the newest release that is installed. It must succeed, once, before anything else is called.
bool icu_load(void);

// icu_locale returns the name of one of the locales that ICU has, counting from 0, or NULL after the last.
const char *icu_locale(int32_t index);

icu_collator *icu_open(const char *locale);
// icu_tailor closes base, and returns a collator with its rules followed by the given ones.
icu_collator *icu_tailor(icu_collator *base, const uint16_t *rules, int32_t length);

icu_result icu_compare(const icu_collator *collator, const char *a, int32_t a_length, const char *b, int32_t b_length);
int32_t icu_sort_key(const icu_collator *collator, const uint16_t *text, int32_t length, char *key, int32_t capacity);
icu_result icu_map_case(icu_case to, const char *locale, const uint16_t *text, int32_t length, uint16_t *mapped,
                        int32_t capacity);
