package kernel

import (
	"bytes"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// The functions here look for one string in another. They match bytes, so they need a deterministic collation; but
// like PostgreSQL's, they say so only when the answer takes a search.

func init() {
	register(binaryAt(textPosition), "position(text,text)", "strpos(text,text)")
	register(binary(func(s, sought []byte) (int64, error) { return int64(bytes.Index(s, sought) + 1), nil }),
		"position(bytea,bytea)")
	register(binaryAt(func(site *Site, s, prefix []byte) (int64, error) {
		return value.Truth(bytes.HasPrefix(s, prefix)), checkSearchable(site)
	}), "starts_with(text,text)", "^@(text,text)")
	register(ternaryAt(replaceText), "replace(text,text,text)")
	register(ternaryAt(splitPart), "split_part(text,text,int4)")
}

func checkSearchable(site *Site) error {
	if site.Collation == nil {
		return indeterminateCollation("string comparison")
	}
	if site.Collation.Nondeterministic {
		return nondeterministicCollation("substring searches")
	}
	return nil
}

func textPosition(site *Site, s, sought []byte) (int64, error) {
	if len(sought) > 0 && len(sought) <= len(s) {
		if err := checkSearchable(site); err != nil {
			return 0, err
		}
	}
	at := bytes.Index(s, sought)
	if at < 0 {
		return 0, nil
	}
	return inCharacters.length(s[:at]) + 1, nil
}

func replaceText(site *Site, s, from, to []byte) ([]byte, error) {
	if len(s) == 0 || len(from) == 0 {
		return s, nil
	}
	if err := checkSearchable(site); err != nil {
		return nil, err
	}
	matches := bytes.Count(s, from)
	if matches == 0 {
		return s, nil
	}
	size := int64(len(s)) + int64(matches)*int64(len(to)-len(from))
	if size > maxStringSize {
		return nil, errStringBufferFull
	}
	replaced := site.Arena.Alloc(int(size))[:0]
	pace := pace{env: site.Env}
	for range matches {
		if err := pace.after(1 + len(to)); err != nil {
			return nil, err
		}
		before, after, _ := bytes.Cut(s, from)
		replaced, s = append(append(replaced, before...), to...), after
	}
	return append(replaced, s...), nil
}

// splitPart returns the nth field, counting from the end if n is negative.
func splitPart(site *Site, s, separator []byte, n int64) ([]byte, error) {
	if n == 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "field position must not be zero")
	}
	if len(s) == 0 || len(separator) == 0 {
		if n == 1 || n == -1 {
			return s, nil
		}
		return s[:0], nil
	}
	if err := checkSearchable(site); err != nil {
		return nil, err
	}
	if n < 0 {
		// Separators may overlap, so they are always found from the front.
		fields := int64(bytes.Count(s, separator)) + 1
		n += fields + 1
	}
	for ; n > 0 && len(s) > 0; n-- {
		field, rest, _ := bytes.Cut(s, separator)
		if n == 1 {
			return field, nil
		}
		s = rest
	}
	return s[:0], nil
}
