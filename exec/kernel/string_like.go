package kernel

import (
	"bytes"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

func init() {
	// A bpchar is matched with its padding.
	register(likeOperator(textLike, true),
		"~~(text,text)", "~~(bpchar,text)", "~~(name,text)", "like(text,text)", "like(name,text)")
	register(likeOperator(textLike, false),
		"!~~(text,text)", "!~~(bpchar,text)", "!~~(name,text)", "notlike(text,text)", "notlike(name,text)")
	register(likeOperator(foldedLike, true), "~~*(text,text)", "~~*(bpchar,text)", "~~*(name,text)")
	register(likeOperator(foldedLike, false), "!~~*(text,text)", "!~~*(bpchar,text)", "!~~*(name,text)")
	register(likeOperator(byteaLike, true), "~~(bytea,bytea)", "like(bytea,bytea)")
	register(likeOperator(byteaLike, false), "!~~(bytea,bytea)", "notlike(bytea,bytea)")
	register(appending(inCharacters.appendLikeEscaped), "like_escape(text,text)")
	register(appending(inBytes.appendLikeEscaped), "like_escape(bytea,bytea)")
}

// likeMatcher matches strings against a pattern, which it compiles again only when it changes.
type likeMatcher struct {
	pattern likePattern
	source  []byte              // that pattern was compiled from
	cases   *collate.CaseMapper // for ILIKE, which folds both sides
	folded  []byte
}

func byteaLike(*Site) (*likeMatcher, error) {
	return &likeMatcher{pattern: likePattern{unit: inBytes}}, nil
}

// textLike, alone among the string operators, does not mind an indeterminate collation.
func textLike(site *Site) (*likeMatcher, error) {
	if site.Collation != nil && site.Collation.Nondeterministic {
		return nil, nondeterministicCollation("LIKE")
	}
	return &likeMatcher{pattern: likePattern{unit: inCharacters}}, nil
}

func foldedLike(site *Site) (*likeMatcher, error) {
	if site.Collation == nil {
		return nil, indeterminateCollation("ILIKE")
	}
	if site.Collation.Nondeterministic {
		return nil, nondeterministicCollation("ILIKE")
	}
	mapper, err := site.Collation.CaseMapper()
	if err != nil {
		return nil, err
	}
	return &likeMatcher{pattern: likePattern{unit: inCharacters}, cases: mapper}, nil
}

func likeOperator(newMatcher func(*Site) (*likeMatcher, error), wantMatch bool) Factory {
	return func(site *Site) (Kernel, error) {
		m, err := newMatcher(site)
		if err != nil {
			return nil, err
		}
		m.pattern.pace.env = site.Env
		m.pattern.compile(m.source)
		return binary(func(s, pattern []byte) (int64, error) {
			if m.cases != nil && (m.cases.IsUnsure(s) || m.cases.IsUnsure(pattern)) {
				return 0, ErrDelegate
			}
			if !bytes.Equal(pattern, m.source) {
				m.source = append(m.source[:0], pattern...)
				m.pattern.compile(m.normalize(pattern))
			}
			matched, err := m.pattern.match(m.normalize(s))
			return value.Truth(matched == wantMatch), err
		})(site)
	}
}

// normalize folds s, if this is ILIKE. The result lasts until the next call.
func (m *likeMatcher) normalize(s []byte) []byte {
	if m.cases == nil {
		return s
	}
	m.folded = m.cases.AppendLower(m.folded[:0], s)
	return m.folded
}

var errLongEscape = pgerr.New(pgerr.InvalidEscapeSequence, "invalid escape string").
	WithHint("Escape string must be empty or one character.")

// appendLikeEscaped serves the ESCAPE clause, by rewriting the pattern to escape with a backslash.
func (u stringUnit) appendLikeEscaped(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	pattern, escape := args[0].Bytes[row], args[1].Bytes[row]
	if u.length(escape) > 1 {
		return nil, errLongEscape
	}
	for escaped := false; len(pattern) > 0; {
		next := u.first(pattern)
		pattern = pattern[len(next):]
		switch {
		case escaped:
			dst, escaped = append(dst, next...), false
		case bytes.Equal(next, escape):
			dst, escaped = append(dst, '\\'), true
		case next[0] == '\\':
			dst = append(dst, `\\`...)
		default:
			dst = append(dst, next...)
		}
	}
	return dst, nil
}
