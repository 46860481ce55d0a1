package kernel

import (
	"bytes"
	"errors"

	"pgsmj/exec/kernel/regex"
	"pgsmj/internal/base/pgerr"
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
	register(regexFunction(5, regexpInstr), "regexp_instr(text,text)", "regexp_instr(text,text,int4)",
		"regexp_instr(text,text,int4,int4)", "regexp_instr(text,text,int4,int4,int4)",
		"regexp_instr(text,text,int4,int4,int4,text)", "regexp_instr(text,text,int4,int4,int4,text,int4)")
	register(regexpReplace, "regexp_replace(text,text,text)", "regexp_replace(text,text,text,text)",
		"regexp_replace(text,text,text,int4)", "regexp_replace(text,text,text,int4,int4)", "regexp_replace(text,text,text,int4,int4,text)")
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

// pattern returns a row's compiled pattern, or ErrDelegate if that cannot be trusted on the row's text.
func (c *regexCache) pattern(args []*value.Vector, row int) (*regex.Pattern, error) {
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
		var err error
		p, err = regex.Compile(string(source), c.flags+string(c.key[len(source)+1:]), c.site.Collation)
		if errors.Is(err, regex.ErrUnsupported) {
			return nil, ErrDelegate
		} else if err != nil {
			return nil, err
		}
		p.Stopped = c.site.Stopped
		c.patterns[string(c.key)] = p
	}
	if !p.Answers(args[0].Bytes[row]) {
		return nil, ErrDelegate
	}
	return p, c.site.Err()
}

// single is pattern for the functions that reject the flag g.
func (c *regexCache) single(args []*value.Vector, row int, function string) (*regex.Pattern, error) {
	if c.flagsAt < len(args) && bytes.IndexByte(args[c.flagsAt].Bytes[row], 'g') >= 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `%s() does not support the "global" option`, function)
	}
	return c.pattern(args, row)
}

func regexOperator(flags string, wantMatch bool) Factory {
	return func(site *Site) (Kernel, error) {
		cache := &regexCache{site: site, flagsAt: 2, flags: flags}
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			p, err := cache.pattern(args, int(row))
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
	p, err := c.single(args, row, "regexp_like")
	return value.Datum{Int: value.Truth(err == nil && p.Matches(args[0].Bytes[row]))}, err
}

func regexGroup(m regex.Match, text []byte, n int) value.Datum {
	captured, ok := m.Group(text, n)
	return value.Datum{Bytes: captured, Null: !ok}
}

func regexpSubstring(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
	p, err := c.pattern(args, row)
	if err != nil {
		return value.Datum{}, err
	}
	text := args[0].Bytes[row]
	return regexGroup(p.First(text, regex.Captures), text, min(p.Groups, 1)), nil
}

// regexOptions reads a call's optional integer arguments, and keeps the first fault among them.
type regexOptions struct {
	args []*value.Vector
	row  int
	err  error
}

// atLeast returns an argument that has a least value, which is also its default.
func (o *regexOptions) atLeast(position int, name string, least int64) int64 {
	if position >= len(o.args) {
		return least
	}
	n := o.args[position].Ints[o.row]
	if n < least {
		o.reject(name, n)
	}
	return n
}

func (o *regexOptions) reject(name string, n int64) {
	if o.err == nil {
		o.err = pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": %d`, name, n)
	}
}

// start returns the offset of the character at which the search is to start. It is beyond the text if that has too few.
func (o *regexOptions) start(position int) int {
	text, skipped := o.args[0].Bytes[o.row], o.atLeast(position, "start", 1)-1
	offset := len(inCharacters.take(text, skipped))
	if offset == len(text) && skipped > inCharacters.length(text) {
		return offset + 1
	}
	return offset
}

func regexpCount(c *regexCache, args []*value.Vector, row int) (count value.Datum, err error) {
	options := regexOptions{args: args, row: row}
	from := options.start(2)
	if options.err != nil {
		return count, options.err
	}
	p, err := c.single(args, row, "regexp_count")
	if err != nil {
		return count, err
	}
	p.All(args[0].Bytes[row], from, regex.Extent, func(regex.Match) bool {
		count.Int++
		return true
	})
	return count, nil
}

// locate returns the offsets of the match, or of the group within it, that regexp_substr or regexp_instr asks for, or nil.
// The group's number follows the flags.
func (c *regexCache) locate(function string, o *regexOptions) (found regex.Match, err error) {
	from, n, group := o.start(2), o.atLeast(3, "n", 1), int(o.atLeast(c.flagsAt+1, "subexpr", 0))
	if o.err != nil {
		return nil, o.err
	}
	p, err := c.single(o.args, o.row, function)
	if err != nil || group > max(p.Groups, 1) {
		return nil, err
	}
	group, level := min(group, p.Groups), regex.Extent
	if group > 0 {
		level = regex.Captures
	}
	p.All(o.args[0].Bytes[o.row], from, level, func(m regex.Match) bool {
		n--
		if n == 0 && m[2*group] >= 0 {
			found = m[2*group:]
		}
		return n > 0
	})
	return found, nil
}

func regexpSubstr(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
	m, err := c.locate("regexp_substr", &regexOptions{args: args, row: row})
	return regexGroup(m, args[0].Bytes[row], 0), err
}

func regexpInstr(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
	options := regexOptions{args: args, row: row}
	end := options.atLeast(4, "endoption", 0)
	if end > 1 {
		options.reject("endoption", end)
	}
	m, err := c.locate("regexp_instr", &options)
	if m == nil {
		return value.Datum{}, err
	}
	return value.Datum{Int: inCharacters.length(args[0].Bytes[row][:m[end]]) + 1}, nil
}

// regexpReplace takes flags after its template, or else a start, which match to replace, and then flags.
func regexpReplace(site *Site) (Kernel, error) {
	cache := &regexCache{site: site, flagsAt: 5}
	if len(site.Args) == 4 && site.Args[3].Underlying() != value.Int4 {
		cache.flagsAt = 3
	}
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		options := regexOptions{args: args[:min(len(args), cache.flagsAt)], row: int(row)}
		from, chosen := options.start(3), options.atLeast(4, "n", 0)
		if options.err != nil {
			return nil, options.err
		}
		p, err := cache.pattern(args, int(row))
		if err != nil {
			return nil, err
		}
		if len(options.args) < 5 && !p.Global {
			chosen = 1
		}
		return appendReplaced(dst, p, args[0].Bytes[row], args[2].Bytes[row], from, chosen)
	}), nil
}

// appendReplaced replaces the chosen match from an offset on, counting from 1, or every one for 0.
func appendReplaced(dst []byte, p *regex.Pattern, text, template []byte, from int, chosen int64) ([]byte, error) {
	done, count := 0, int64(0)
	p.All(text, from, regex.Needs(template), func(m regex.Match) bool {
		count++
		if count >= chosen {
			dst, done = m.AppendReplacement(append(dst, text[done:m.Start()]...), text, template), m.End()
		}
		return count != chosen && len(dst) <= maxStringSize
	})
	if len(dst)+len(text)-done > maxStringSize {
		return nil, errStringBufferFull
	}
	return append(dst, text[done:]...), nil
}
