package collate

/*
#cgo linux LDFLAGS: -ldl
#cgo noescape icu_compare
#cgo nocallback icu_compare
#cgo noescape icu_sort_key
#cgo nocallback icu_sort_key
#cgo noescape icu_map_case
#cgo nocallback icu_map_case

#include "icu.h"
*/
import "C"

import (
	"fmt"
	"slices"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

var loadICU = sync.OnceValue(func() *obstacle {
	if C.icu_load() {
		return nil
	}
	return &obstacle{
		reason: "The ICU library, libicui18n, is not installed",
		remedy: "Install ICU (the package libicu) where pgsmj runs",
	}
})

// icuLocales has the names of ICU's locales, such as de_DE. ICU must have been loaded.
var icuLocales = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for i := C.int32_t(0); C.icu_locale(i) != nil; i++ {
		names[C.GoString(C.icu_locale(i))] = true
	}
	return names
})

// icuCollator is one of ICU's collators. We never change one, which makes it safe for concurrent use.
type icuCollator struct{ handle *C.icu_collator }

func openICUCollator(locale, rules string) (*icuCollator, *obstacle) {
	if missing := loadICU(); missing != nil {
		return nil, missing
	}
	handle := C.icu_open(cBytes([]byte(locale + "\x00")))
	if handle != nil && rules != "" {
		units := appendUTF16(nil, []byte(rules))
		handle = C.icu_tailor(handle, cUnits(units), C.int32_t(len(units)))
	}
	if handle == nil {
		return nil, &obstacle{
			reason: fmt.Sprintf("ICU rejects the locale %q or its rules", locale),
			remedy: "Install the source's version of ICU where pgsmj runs",
		}
	}
	return &icuCollator{handle}, nil
}

func (c *icuCollator) compare(a, b []byte) int {
	return icuValue(C.icu_compare(c.handle, cBytes(a), C.int32_t(len(a)), cBytes(b), C.int32_t(len(b))))
}

// appendKey appends ICU's sort key, which ends with its only NUL.
func (c *icuCollator) appendKey(dst, s []byte) []byte {
	scratch := utf16Scratches.Get().(*utf16Scratch)
	defer utf16Scratches.Put(scratch)
	scratch.text = appendUTF16(scratch.text[:0], s)
	for size := 2*len(s) + 8; ; { // enough for most keys
		dst = slices.Grow(dst, size)
		room := size
		size = int(C.icu_sort_key(c.handle, cUnits(scratch.text), C.int32_t(len(scratch.text)),
			cBytes(dst[len(dst):]), C.int32_t(room)))
		if size == 0 {
			panic("collate: ICU could not make a sort key")
		}
		if size <= room {
			return dst[:len(dst)+size]
		}
	}
}

// icuCasing maps whole strings, so that ß may become SS, and Σ depend on its place. It is a locale ending in NUL.
type icuCasing []byte

func (locale icuCasing) appendMapped(dst, s []byte, to Case) []byte {
	mode := [...]C.icu_case{Lower: C.ICU_LOWER, Upper: C.ICU_UPPER, Initial: C.ICU_TITLE}[to]
	scratch := utf16Scratches.Get().(*utf16Scratch)
	defer utf16Scratches.Put(scratch)
	scratch.text = appendUTF16(scratch.text[:0], s)
	for size := len(scratch.text); ; {
		scratch.mapped = slices.Grow(scratch.mapped[:0], size)
		room := size
		size = icuValue(C.icu_map_case(mode, cBytes(locale), cUnits(scratch.text), C.int32_t(len(scratch.text)),
			cUnits(scratch.mapped), C.int32_t(room)))
		if size <= room {
			return appendUTF8(dst, scratch.mapped[:size])
		}
	}
}

// icuValue unwraps the result of a call that can fail only for want of memory.
func icuValue(result C.icu_result) int {
	if result.status > 0 {
		panic(fmt.Sprintf("collate: ICU failed with status %d", result.status))
	}
	return int(result.value)
}

// utf16Scratch holds text in the encoding that most of ICU works in.
type utf16Scratch struct{ text, mapped []uint16 }

var utf16Scratches = sync.Pool{New: func() any {
	// Never nil, which ICU's case mappings reject even for empty text.
	return &utf16Scratch{text: []uint16{}, mapped: []uint16{}}
}}

func appendUTF16(dst []uint16, s []byte) []uint16 {
	for len(s) > 0 {
		r, size := utf8.DecodeRune(s)
		dst, s = utf16.AppendRune(dst, r), s[size:]
	}
	return dst
}

func appendUTF8(dst []byte, units []uint16) []byte {
	for i := 0; i < len(units); i++ {
		r := rune(units[i])
		if utf16.IsSurrogate(r) {
			i++
			r = utf16.DecodeRune(r, rune(units[i]))
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func cUnits(units []uint16) *C.uint16_t { return (*C.uint16_t)(unsafe.SliceData(units)) }
