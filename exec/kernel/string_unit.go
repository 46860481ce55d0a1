package kernel

import "unicode/utf8"

// stringUnit is what positions in a string count. It lets one function serve both text and bytea.
type stringUnit bool

const (
	inBytes      stringUnit = false
	inCharacters stringUnit = true
)

// stringUnits gives the unit of each type that has the full set of string functions.
var stringUnits = map[string]stringUnit{"text": inCharacters, "bytea": inBytes}

// length returns the number of units in s.
func (u stringUnit) length(s []byte) int64 {
	if u == inBytes {
		return int64(len(s))
	}
	n := int64(len(s))
	for _, b := range s {
		if !utf8.RuneStart(b) {
			n--
		}
	}
	return n
}

// first returns the first unit of s, which must not be empty.
func (u stringUnit) first(s []byte) []byte {
	end := 1
	for u == inCharacters && end < len(s) && !utf8.RuneStart(s[end]) {
		end++
	}
	return s[:end]
}

// last returns the last unit of s, which must not be empty.
func (u stringUnit) last(s []byte) []byte {
	start := len(s) - 1
	for u == inCharacters && start > 0 && !utf8.RuneStart(s[start]) {
		start--
	}
	return s[start:]
}

// take returns the first n units of s: all of it if it has fewer, and none if n is negative.
func (u stringUnit) take(s []byte, n int64) []byte {
	if u == inBytes || n >= int64(len(s)) {
		return s[:max(0, min(n, int64(len(s))))]
	}
	for i, b := range s {
		if utf8.RuneStart(b) {
			if n <= 0 {
				return s[:i]
			}
			n--
		}
	}
	return s
}

// drop returns what take leaves.
func (u stringUnit) drop(s []byte, n int64) []byte { return s[len(u.take(s, n)):] }
