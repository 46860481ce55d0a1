#include "icu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Releases before 55 do not read the language tags that PostgreSQL stores. The newest is decades away.
enum { OLDEST_RELEASE = 55, NEWEST_RELEASE = 120 };

enum { UCOL_DEFAULT = -1, UCOL_DEFAULT_STRENGTH = 2, U_BUFFER_OVERFLOW_ERROR = 15 };

static int32_t (*uloc_countAvailable)(void);
static const char *(*uloc_getAvailable)(int32_t);
static icu_collator *(*ucol_open)(const char *, int *);
static icu_collator *(*ucol_openRules)(const uint16_t *, int32_t, int, int, void *, int *);
static const uint16_t *(*ucol_getRules)(const icu_collator *, int32_t *);
static void (*ucol_close)(icu_collator *);
static int (*ucol_strcollUTF8)(const icu_collator *, const char *, int32_t, const char *, int32_t, int *);
static int32_t (*ucol_getSortKey)(const icu_collator *, const uint16_t *, int32_t, char *, int32_t);
static int32_t (*u_strToLower)(uint16_t *, int32_t, const uint16_t *, int32_t, const char *, int *);
static int32_t (*u_strToUpper)(uint16_t *, int32_t, const uint16_t *, int32_t, const char *, int *);
static int32_t (*u_strToTitle)(uint16_t *, int32_t, const uint16_t *, int32_t, void *, const char *, int *);

static void *find_symbol(void *library, const char *name, int release) {
	char versioned[64];
	snprintf(versioned, sizeof versioned, "%s_%d", name, release);
	void *symbol = dlsym(library, versioned);
	return symbol ? symbol : dlsym(library, name); // ICU can be built without the numbers
}

bool icu_load(void) {
	for (int release = NEWEST_RELEASE; release >= OLDEST_RELEASE; release--) {
		char file[64];
		snprintf(file, sizeof file, "libicui18n.so.%d", release);
		void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL); // brings in libicuuc, which has the case mappings
		if (!library) {
			continue;
		}
#define BIND(name) (name = find_symbol(library, #name, release))
		if (BIND(ucol_open) && BIND(ucol_openRules) && BIND(ucol_getRules) && BIND(ucol_close) &&
		    BIND(ucol_strcollUTF8) && BIND(ucol_getSortKey) && BIND(u_strToLower) && BIND(u_strToUpper) &&
		    BIND(u_strToTitle) && BIND(uloc_countAvailable) && BIND(uloc_getAvailable)) {
			return true;
		}
		dlclose(library);
	}
	return false;
}

const char *icu_locale(int32_t index) { return index < uloc_countAvailable() ? uloc_getAvailable(index) : NULL; }

icu_collator *icu_open(const char *locale) {
	int status = 0;
	icu_collator *collator = ucol_open(locale, &status);
	return status > 0 ? NULL : collator;
}

icu_collator *icu_tailor(icu_collator *base, const uint16_t *rules, int32_t length) {
	int32_t base_length;
	const uint16_t *base_rules = ucol_getRules(base, &base_length);
	uint16_t *all = malloc((base_length + length) * sizeof *all);
	icu_collator *collator = NULL;
	int status = 0;
	if (all) {
		memcpy(all, base_rules, base_length * sizeof *all);
		memcpy(all + base_length, rules, length * sizeof *all);
		collator = ucol_openRules(all, base_length + length, UCOL_DEFAULT, UCOL_DEFAULT_STRENGTH, NULL, &status);
		free(all);
	}
	ucol_close(base);
	return status > 0 ? NULL : collator;
}

icu_result icu_compare(const icu_collator *collator, const char *a, int32_t a_length, const char *b, int32_t b_length) {
	icu_result result = {0};
	result.value = ucol_strcollUTF8(collator, a, a_length, b, b_length, &result.status);
	return result;
}

int32_t icu_sort_key(const icu_collator *collator, const uint16_t *text, int32_t length, char *key, int32_t capacity) {
	return ucol_getSortKey(collator, text, length, key, capacity);
}

icu_result icu_map_case(icu_case to, const char *locale, const uint16_t *text, int32_t length, uint16_t *mapped,
                        int32_t capacity) {
	icu_result result = {0};
	switch (to) {
	case ICU_LOWER:
		result.value = u_strToLower(mapped, capacity, text, length, locale, &result.status);
		break;
	case ICU_UPPER:
		result.value = u_strToUpper(mapped, capacity, text, length, locale, &result.status);
		break;
	case ICU_TITLE:
		result.value = u_strToTitle(mapped, capacity, text, length, NULL, locale, &result.status);
		break;
	}
	if (result.status == U_BUFFER_OVERFLOW_ERROR) {
		result.status = 0;
	}
	return result;
}
