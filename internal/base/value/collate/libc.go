package collate

/*
#cgo CFLAGS: -D_GNU_SOURCE
#cgo noescape strcoll_l
#cgo nocallback strcoll_l

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

// PostgreSQL's databases in other encodings have locales that would misread our text.
static locale_t open_utf8_locale(const char *name) {
	locale_t locale = newlocale(LC_COLLATE_MASK | LC_CTYPE_MASK, name, (locale_t)0);
	if (locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") != 0) {
		freelocale(locale);
		return (locale_t)0;
	}
	return locale;
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// libcLocale is a locale of the C library.
type libcLocale struct {
	name   string
	handle C.locale_t
}

func openLibcLocale(name string) (*libcLocale, *obstacle) {
	if name != "" { // which would mean the locale of our environment
		cName := C.CString(name)
		defer C.free(unsafe.Pointer(cName))
		if handle := C.open_utf8_locale(cName); handle != nil {
			return &libcLocale{name: name, handle: handle}, nil
		}
	}
	return nil, &obstacle{
		reason: fmt.Sprintf("The C library has no UTF-8 locale %q", name),
		remedy: "Install the locale where pgsmj runs (with locale-gen, or the package locales-all or glibc-all-langpacks)",
	}
}

func openLibcSpec(spec Spec) (*libcLocale, *obstacle) { return openLibcLocale(spec.Locale) }

// ordersByCodePoint reports whether this is a C.UTF-8 that lives up to its name. Those that distributions added before
// glibc 2.35 misplace code points that are unassigned or above U+FFFF.
func (l *libcLocale) ordersByCodePoint() bool {
	if !strings.EqualFold(l.name, "C.UTF-8") && !strings.EqualFold(l.name, "C.utf8") {
		return false
	}
	sorted := slices.Sorted(slices.Values(probes))
	for i := 1; i < len(sorted); i++ {
		if l.compare([]byte(sorted[i-1]), []byte(sorted[i])) >= 0 {
			return false
		}
	}
	return true
}

// longPairs holds buffers for the pairs of strings that do not fit on the stack.
var longPairs = sync.Pool{New: func() any { return new([]byte) }}

func (l *libcLocale) compare(a, b []byte) int {
	var short [256]byte
	size := len(a) + len(b) + 2
	if size <= len(short) {
		return l.compareIn(short[:], a, b)
	}
	long := longPairs.Get().(*[]byte)
	defer longPairs.Put(long)
	*long = slices.Grow((*long)[:0], size)
	return l.compareIn((*long)[:size], a, b)
}

// compareIn copies a and b to buffer, to end each with the NUL that strcoll needs.
func (l *libcLocale) compareIn(buffer, a, b []byte) int {
	first, second := buffer, buffer[len(a)+1:]
	first[copy(first, a)] = 0
	second[copy(second, b)] = 0
	return l.compareTerminated(first, second)
}

func (l *libcLocale) compareTerminated(a, b []byte) int {
	return cmp.Compare(C.strcoll_l(cBytes(a), cBytes(b), l.handle), 0)
}

func (l *libcLocale) lower(r rune) rune { return rune(C.towlower_l(C.wint_t(r), l.handle)) }
func (l *libcLocale) upper(r rune) rune { return rune(C.towupper_l(C.wint_t(r), l.handle)) }

func (l *libcLocale) alphanumeric(r rune) bool { return C.iswalnum_l(C.wint_t(r), l.handle) != 0 }

// classes returns a test for each class of characters that depends on the locale.
func (l *libcLocale) classes() map[string]func(rune) bool {
	classes := map[string]func(rune) bool{}
	for name := range unicodeClasses {
		class := C.wctype_l(cBytes([]byte(name+"\x00")), l.handle)
		classes[name] = func(r rune) bool { return C.iswctype_l(C.wint_t(r), class, l.handle) != 0 }
	}
	return classes
}

// cBytes lends b to a C function.
func cBytes(b []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(b))) }
