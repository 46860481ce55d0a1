package datetime

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// TestGuessedSpellings checks that any letter case would find a zone even without the system's database.
func TestGuessedSpellings(t *testing.T) {
	for _, key := range slices.Sorted(maps.Keys(systemZoneNames())) {
		name := systemZoneNames()[key]
		isZone := name[0] != key[0] && !strings.Contains(name, ".")
		if isZone && !slices.Contains(guessSpellings(key), name) {
			t.Errorf("%s is not among %q", name, guessSpellings(key))
		}
	}
}

// Whether PostgreSQL has these folders depends on how it was built.
func TestZoneFolders(t *testing.T) {
	for name, want := range map[string]string{
		"POSIX/us/eastern":   "posix/US/Eastern 1999-12-31 19:00:00-05",
		"posix/Europe/Paris": "posix/Europe/Paris 2000-01-01 01:00:00+01",
		"right/europe/paris": "appears to use leap seconds",
		"right/Etc/GMT+3":    "appears to use leap seconds",
	} {
		var got string
		if z, err := LoadZone(name); err != nil {
			got = err.Error()
		} else {
			got = string(AppendTimestampTZ([]byte(z.Name()+" "), 0, &Settings{Zone: z}))
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
