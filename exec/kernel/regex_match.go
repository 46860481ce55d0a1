package kernel

import (
	"pgsmj/exec/kernel/regex"
	"pgsmj/internal/base/value"
)

func init() {
	for _, t := range []string{"text", "bpchar", "name"} {
		register(regexOperator("", true), "~("+t+",text)")
		register(regexOperator("", false), "!~("+t+",text)")
		register(regexOperator("i", true), "~*("+t+",text)")
		register(regexOperator("i", false), "!~*("+t+",text)")
	}
	register(regexFunction(2, regexpLike), "regexp_like(text,text)", "regexp_like(text,text,text)")
	register(regexFunction(2, regexpSubstring), "substring(text,text)")
	register(regexFunction(3, regexpCount),
		"regexp_count(text,text)", "regexp_count(text,text,int4)", "regexp_count(text,text,int4,text)")
	register(regexFunction(4, regexpSubstr), "regexp_substr(text,text)", "regexp_substr(text,text,int4)",
		"regexp_substr(text,text,int4,int4)", "regexp_substr(text,text,int4,int4,text)",
		"regexp_substr(text,text,int4,int4,text,int4)")
	register(regexpReplace, "regexp_replace(text,text,text)", "regexp_replace(text,text,text,text)")
}

// regexCache holds the patterns that a site has met lately. In every function the pattern is the second argument.
type regexCache struct {
	site     *Site
	flagsAt  int    // the argument that holds the flags, if the call has so many
	flags    string // otherwise
	key      []byte
	patterns map[string]*regex.Pattern
}

// cachedPatterns bounds a site's memory when each row brings its own pattern.
const cachedPatterns = 64

// pattern returns a row's compiled pattern, or ErrDelegate if that cannot be trusted on the row's text to the level.
func (c *regexCache) pattern(args []*value.Vector, row int, level regex.Fidelity) (*regex.Pattern, error) {
	switch collation := c.site.Collation; {
	case collation == nil:
		return nil, indeterminateCollation("regular expression")
	case collation.Nondeterministic:
		return nil, nondeterministicCollation("regular expressions")
	}
	source := args[1].Bytes[row]
	c.key = append(append(c.key[:0], source...), 0)
	if c.flagsAt < len(args) {
		c.key = append(c.key, args[c.flagsAt].Bytes[row]...)
	}
	p := c.patterns[string(c.key)]
	if p == nil {
		if len(c.patterns) == cachedPatterns || c.patterns == nil {
			c.patterns = map[string]*regex.Pattern{}
		}
		p = regex.Compile(string(source), c.flags+string(c.key[len(source)+1:]), c.site.Collation)
		p.Stopped = c.site.Stopped
		c.patterns[string(c.key)] = p
	}
	if !p.Answers(args[0].Bytes[row], level) {
		return nil, ErrDelegate
	}
	return p, c.site.Err()
}

// single is pattern for the functions that reject the flag g.
func (c *regexCache) single(args []*value.Vector, row int, level regex.Fidelity) (*regex.Pattern, error) {
	p, err := c.pattern(args, row, level)
	if err == nil && p.Global {
		return nil, ErrDelegate
	}
	return p, err
}

// repeated is single for the functions that go through all the matches.
func (c *regexCache) repeated(args []*value.Vector, row int, level regex.Fidelity) (*regex.Pattern, error) {
	p, err := c.single(args, row, level)
	if err == nil && !p.Repeatable() {
		return nil, ErrDelegate
	}
	return p, err
}

func regexOperator(flags string, wantMatch bool) Factory {
	return func(site *Site) (Kernel, error) {
		cache := &regexCache{site: site, flagsAt: 2, flags: flags}
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			p, err := cache.pattern(args, int(row), regex.Existence)
			if err != nil {
				return err
			}
			out.Ints[row] = value.Truth(p.Matches(args[0].Bytes[row]) == wantMatch)
			return nil
		}), nil
	}
}

// regexFunction lifts a function of one row.
func regexFunction(flagsAt int, f func(c *regexCache, args []*value.Vector, row int) (value.Datum, error)) Factory {
	return func(site *Site) (Kernel, error) {
		cache := &regexCache{site: site, flagsAt: flagsAt}
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			result, err := f(cache, args, int(row))
			out.Set(int(row), result)
			return err
		}), nil
	}
}

func regexpLike(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
	p, err := c.single(args, row, regex.Existence)
	return value.Datum{Int: value.Truth(err == nil && p.Matches(args[0].Bytes[row]))}, err
}

func regexGroup(m regex.Match, text []byte, n int) value.Datum {
	captured, ok := m.Group(text, n)
	return value.Datum{Bytes: captured, Null: !ok}
}

func regexpSubstring(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
	p, err := c.single(args, row, regex.Captures)
	if err != nil {
		return value.Datum{}, err
	}
	text := args[0].Bytes[row]
	return regexGroup(p.First(text), text, min(p.Groups, 1)), nil
}

func regexOption(args []*value.Vector, position, row int, absent int64) int64 {
	if position < len(args) {
		return args[position].Ints[row]
	}
	return absent
}

func regexpCount(c *regexCache, args []*value.Vector, row int) (count value.Datum, err error) {
	if start := regexOption(args, 2, row, 1); start != 1 {
		return count, ErrDelegate
	}
	p, err := c.repeated(args, row, regex.Extent)
	if err != nil {
		return count, err
	}
	p.All(args[0].Bytes[row], func(regex.Match) bool {
		count.Int++
		return true
	})
	return count, nil
}

func regexpSubstr(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
	start, n, group := regexOption(args, 2, row, 1), regexOption(args, 3, row, 1), int(regexOption(args, 5, row, 0))
	text, result, level := args[0].Bytes[row], value.Datum{Null: true}, regex.Extent
	if start != 1 || n < 1 || group < 0 {
		return result, ErrDelegate
	}
	if group > 0 {
		level = regex.Captures
	}
	p, err := c.single(args, row, level)
	switch {
	case err != nil:
		return result, err
	case group > p.Groups || n > 1 && !p.Repeatable():
		return result, ErrDelegate
	case n == 1:
		return regexGroup(p.First(text), text, group), nil
	}
	p.All(text, func(m regex.Match) bool {
		n--
		if n == 0 {
			result = regexGroup(m, text, group)
		}
		return n > 0
	})
	return result, nil
}

func regexpReplace(site *Site) (Kernel, error) {
	cache := &regexCache{site: site, flagsAt: 3}
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		text, template := args[0].Bytes[row], args[2].Bytes[row]
		p, err := cache.pattern(args, int(row), regex.Needs(template))
		if err != nil {
			return nil, err
		}
		done := 0
		replace := func(m regex.Match) bool {
			dst, done = m.AppendReplacement(append(dst, text[done:m.Start()]...), text, template), m.End()
			return len(dst) <= maxStringSize
		}
		switch {
		case p.Global && !p.Repeatable():
			return nil, ErrDelegate
		case p.Global:
			p.All(text, replace)
		default:
			if m := p.First(text); m != nil {
				replace(m)
			}
		}
		if len(dst)+len(text)-done > maxStringSize {
			return nil, errStringBufferFull
		}
		return append(dst, text[done:]...), nil
	}), nil
}
