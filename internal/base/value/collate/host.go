package collate

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Unicode is the spec of pg_c_utf8: Unicode's case rules and classes, in the order of code points. It needs no library.
var Unicode = Spec{Provider: Builtin, Locale: "C.UTF-8"}

// standardSpecs are the collations that every PostgreSQL 17 has, besides "C".
var standardSpecs = map[string]Spec{
	"POSIX":     {Provider: Libc, Locale: "POSIX", Ctype: "POSIX"},
	"ucs_basic": {Provider: Builtin, Locale: "C"},
	"pg_c_utf8": Unicode,
	"unicode":   {Provider: ICU, Locale: "und"},
	"und-x-icu": {Provider: ICU, Locale: "und"},
}

var (
	libcName = regexp.MustCompile(`^(C|[a-z]{2,3}_[A-Z]{2})(?i:\.utf-?8)?(@[a-z]+)?$`)
	// icuName is a language tag, and then any options, as in de-DE-u-co-phonebk.
	icuName = regexp.MustCompile(`^([a-z]{2,3}(?:-[[:alnum:]]{2,4})*)(-u(?:-[a-z0-9]{2,8})+)?(?:-x-icu)?$`)
)

// hosted keeps what OnHost has found, by name, so that pointers compare.
var hosted sync.Map

// OnHost returns the collation that a name means to this host: a standard one, a locale of the C library such as en_US.UTF-8, or one
// of ICU such as de-DE or de-DE-x-icu.
func OnHost(name string) (*Collation, error) {
	if name == C.Name {
		return C, nil
	}
	known, found := hosted.Load(name)
	if !found {
		spec, missing := specOnHost(name)
		if missing == nil {
			_, missing = collators.get(spec, openCollator)
		}
		if missing != nil {
			return nil, fmt.Errorf("%s. %s", missing.reason, missing.remedy)
		}
		known, _ = hosted.LoadOrStore(name, &Collation{Spec: spec, Schema: "pg_catalog", Name: name, Hosted: true})
	}
	return known.(*Collation), nil
}

func specOnHost(name string) (Spec, *obstacle) {
	if spec, found := standardSpecs[name]; found {
		return spec, nil
	}
	if parts := libcName.FindStringSubmatch(name); parts != nil {
		locale := parts[1] + ".UTF-8" + parts[2]
		return Spec{Provider: Libc, Locale: locale, Ctype: locale}, nil
	}
	unknown := &obstacle{
		reason: fmt.Sprintf("This host has no locale %q", name),
		remedy: "Name one such as pg_c_utf8, C, en_US.UTF-8 or de-DE",
	}
	parts := icuName.FindStringSubmatch(name)
	if parts == nil {
		return Spec{}, unknown
	}
	if missing := loadICU(); missing != nil {
		return Spec{}, missing
	}
	// ICU would open any name, and fall back on its root locale.
	if parts[1] != "und" && !icuLocales()[strings.ReplaceAll(parts[1], "-", "_")] {
		return Spec{}, unknown
	}
	return Spec{Provider: ICU, Locale: parts[1] + parts[2]}, nil
}
