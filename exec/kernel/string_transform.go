package kernel

import (
	"bytes"
	"unicode/utf8"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// The functions here make new text, a character at a time.

func init() {
	register(mappingCase("lower", collate.Lower), "lower(text)")
	register(mappingCase("upper", collate.Upper), "upper(text)")
	register(mappingCase("initcap", collate.Initial), "initcap(text)")
	for name, pad := range map[string]func(*Site, []byte, int64, []byte) ([]byte, error){"lpad": padLeft, "rpad": padRight} {
		space := []byte(" ")
		register(ternaryAt(pad), name+"(text,int4,text)")
		register(binaryAt(func(site *Site, s []byte, length int64) ([]byte, error) { return pad(site, s, length, space) }),
			name+"(text,int4)")
	}
	register(binaryAt(repeatText), "repeat(text,int4)")
	register(unaryAt(reverseText), "reverse(text)")
	register(appendingAt(appendTranslated), "translate(text,text,text)")
	register(measuring(firstCodePoint), "ascii(text)")
	register(unaryAt(textOfCodePoint), "chr(int4)")
}

// maxWorstCaseLength limits the functions for which PostgreSQL allocates as if every character were of the widest kind.
const maxWorstCaseLength = maxStringSize / utf8.UTFMax

func mappingCase(name string, to collate.Case) Factory {
	return func(site *Site) (Kernel, error) {
		if site.Collation == nil {
			return nil, indeterminateCollation(name + "() function")
		}
		mapper, err := site.Collation.CaseMapper()
		if err != nil {
			return nil, err
		}
		return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
			return appendCased(site, mapper, to, dst, args[0].Bytes[row])
		}), nil
	}
}

// appendCased maps a long text a stretch at a time.
func appendCased(site *Site, m *collate.CaseMapper, to collate.Case, dst, s []byte) ([]byte, error) {
	dst = memory.Grow(dst, len(s))
	for {
		end := m.Cut(s, stretch, to)
		if m.IsUnsure(s[:end]) {
			return nil, ErrDelegate
		}
		dst, s = m.Append(dst, s[:end], to), s[end:]
		if len(s) == 0 {
			return dst, checkAllocation(int64(len(dst)))
		}
		if err := site.Err(); err != nil {
			return nil, err
		}
	}
}

func padLeft(site *Site, s []byte, length int64, fill []byte) ([]byte, error) {
	s, size, err := planPadding(s, length, fill)
	if size == 0 {
		return s, err
	}
	padded := site.Arena.Alloc(size + len(s))
	copy(padded[size:], s)
	return padded, fillRepeating(site, padded[:size], fill)
}

func padRight(site *Site, s []byte, length int64, fill []byte) ([]byte, error) {
	s, size, err := planPadding(s, length, fill)
	if size == 0 {
		return s, err
	}
	padded := site.Arena.Alloc(len(s) + size)
	copy(padded, s)
	return padded, fillRepeating(site, padded[len(s):], fill)
}

// planPadding returns the part of s that fits in length characters, and how many bytes of fill make up the rest.
func planPadding(s []byte, length int64, fill []byte) (kept []byte, size int, err error) {
	kept = inCharacters.take(s, length)
	if len(fill) == 0 {
		return kept, 0, nil
	}
	if length > maxWorstCaseLength {
		return nil, 0, errStringTooLong
	}
	missing, perCopy := max(0, length-inCharacters.length(kept)), inCharacters.length(fill)
	return kept, int(missing/perCopy)*len(fill) + len(inCharacters.take(fill, missing%perCopy)), nil
}

func repeatText(site *Site, s []byte, count int64) ([]byte, error) {
	size := max(0, count) * int64(len(s))
	if size > maxStringSize {
		return nil, errStringTooLong
	}
	repeated := site.Arena.Alloc(int(size))
	return repeated, fillRepeating(site, repeated, s)
}

func reverseText(site *Site, s []byte) ([]byte, error) {
	reversed := site.Arena.Alloc(len(s))
	for pace := (pace{env: site.Env}); len(s) > 0; {
		next := inCharacters.first(s)
		s = s[len(next):]
		copy(reversed[len(s):], next)
		if err := pace.after(1); err != nil {
			return nil, err
		}
	}
	return reversed, nil
}

// appendTranslated replaces each character that is in from by the one at the same place in to, or by nothing.
func appendTranslated(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	s, from, to := args[0].Bytes[row], args[1].Bytes[row], args[2].Bytes[row]
	if len(s) > maxWorstCaseLength {
		return nil, errStringTooLong
	}
	dst = memory.Grow(dst, len(s))
	for pace := (pace{env: site.Env}); len(s) > 0; {
		if err := pace.after(1 + len(from)); err != nil {
			return nil, err
		}
		next := inCharacters.first(s)
		s = s[len(next):]
		if at := bytes.Index(from, next); at >= 0 {
			next = inCharacters.take(inCharacters.drop(to, inCharacters.length(from[:at])), 1)
		}
		dst = append(dst, next...)
	}
	return dst, nil
}

func firstCodePoint(s []byte) int64 {
	if len(s) == 0 {
		return 0
	}
	r, _ := utf8.DecodeRune(s)
	return int64(r)
}

func textOfCodePoint(site *Site, code int64) ([]byte, error) {
	switch {
	case code < 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "character number must be positive")
	case code == 0:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "null character not permitted")
	case code > utf8.MaxRune:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case !utf8.ValidRune(rune(code)):
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return utf8.AppendRune(site.Arena.Alloc(utf8.UTFMax)[:0], rune(code)), nil
}
