package kernel

import (
	"bytes"
	"slices"

	"pgsmj/internal/base/pgerr"
)

// likePattern is a compiled LIKE pattern: a series of steps, each a run of wildcards and the literal after it.
//
//	ab%_c__d%   is   {"ab"} {skip 1, floats, "c"} {skip 2, "d"} {floats, ""}
//
// A step that floats takes the first place where its literal occurs. If a later step fails, only the latest floating
// step moves on: moving an earlier one could only leave less of the string for the rest. So a match takes at worst
// the product of the two lengths, and 'x%', '%x' and '%x%' come down to one HasPrefix, HasSuffix or Index.
type likePattern struct {
	unit     stringUnit
	steps    []likeStep
	literals []byte // behind the steps' literals
	// dangling says that the pattern ends in an escape. PostgreSQL complains only if matching gets that far; the
	// steps then describe the strings for which it does.
	dangling bool
	pace     pace
}

type likeStep struct {
	skip    int  // how many _
	floats  bool // whether there is a %
	literal []byte
}

var errDanglingLikeEscape = pgerr.New(pgerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")

// compile replaces the pattern, reusing its memory.
func (p *likePattern) compile(source []byte) {
	p.steps, p.literals, p.dangling = p.steps[:0], slices.Grow(p.literals[:0], len(source)), false
	for first := true; first || len(source) > 0; first = false {
		var step likeStep
		skipsAfterFloat := false
		for ; len(source) > 0 && isLikeWildcard(source[0]); source = source[1:] {
			if source[0] == '%' {
				step.floats = true
			} else {
				step.skip++
				skipsAfterFloat = step.floats
			}
		}
		step.literal, source = p.readLiteral(source)
		p.steps = append(p.steps, step)
		if p.dangling {
			// It takes one more character to reach the escape, unless that directly follows %_.
			reach := likeStep{skip: 1, floats: true}
			if skipsAfterFloat && len(step.literal) == 0 {
				reach.skip = 0
			}
			p.steps = append(p.steps, reach)
		}
	}
}

// readLiteral removes the escapes from source, up to its first wildcard.
func (p *likePattern) readLiteral(source []byte) (literal, rest []byte) {
	start := len(p.literals)
	for ; len(source) > 0 && !isLikeWildcard(source[0]); source = source[1:] {
		if source[0] == '\\' {
			source = source[1:]
			if len(source) == 0 {
				p.dangling = true
				break
			}
		}
		p.literals = append(p.literals, source[0])
	}
	return p.literals[start:], source
}

func isLikeWildcard(c byte) bool { return c == '%' || c == '_' }

func (p *likePattern) match(s []byte) (bool, error) {
	matched, err := p.stepsMatch(s)
	if matched && p.dangling {
		return false, errDanglingLikeEscape
	}
	return matched, err
}

func (p *likePattern) stepsMatch(s []byte) (bool, error) {
	latest := -1      // the latest floating step
	var beyond []byte // what it has yet to search
	for i, retrying := 0, false; ; i++ {
		step, isLast := &p.steps[i], i == len(p.steps)-1
		for n := step.skip; n > 0 && !retrying; n-- {
			if len(s) == 0 {
				return false, nil
			}
			s = s[len(p.unit.first(s)):]
		}
		retrying = false
		switch {
		case step.floats && isLast:
			return bytes.HasSuffix(s, step.literal), nil
		case step.floats:
			at := bytes.Index(s, step.literal)
			if at < 0 {
				return false, nil
			}
			// Resuming inside a character is harmless, since no literal starts with such a byte.
			latest, beyond = i, s[min(at+1, len(s)):]
			s = s[at+len(step.literal):]
		case isLast && bytes.Equal(s, step.literal):
			return true, nil
		case !isLast && bytes.HasPrefix(s, step.literal):
			s = s[len(step.literal):]
		case latest < 0:
			return false, nil
		default:
			if err := p.pace.after(1 + max(0, len(beyond)-len(s)) + len(step.literal)); err != nil {
				return false, err
			}
			i, s, retrying = latest-1, beyond, true
		}
	}
}
