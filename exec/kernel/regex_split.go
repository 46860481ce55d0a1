package kernel

import (
	"cmp"

	"pgsmj/exec/kernel/regex"
	"pgsmj/internal/base/value"
)

func init() {
	register(regexpMatch, "regexp_match(text,text)", "regexp_match(text,text,text)")
	register(regexpSplitToArray, "regexp_split_to_array(text,text)", "regexp_split_to_array(text,text,text)")
	registerGenerator(regexpMatches, "regexp_matches(text,text)", "regexp_matches(text,text,text)")
	registerGenerator(regexpSplitToTable, "regexp_split_to_table(text,text)", "regexp_split_to_table(text,text,text)")
}

// regexParts gathers parts of a text into an array.
type regexParts struct {
	parts *value.Vector
	array []byte
}

func newRegexParts() *regexParts { return &regexParts{parts: value.NewVector(value.Text, 0)} }

func (r *regexParts) add(part value.Datum) {
	r.parts.Resize(r.parts.Len() + 1)
	r.parts.Set(r.parts.Len()-1, part)
}

// take returns the array of the parts added since the last call. It lasts until the next.
func (r *regexParts) take() []byte {
	r.array = value.AppendArray(r.array[:0], []value.Dimension{{Length: int32(r.parts.Len()), Lower: 1}}, r.parts)
	r.parts.Resize(0)
	return r.array
}

// groups returns the array of a match's groups, or of the match itself if the pattern has none.
func (r *regexParts) groups(p *regex.Pattern, m regex.Match, text []byte) []byte {
	for n := min(p.Groups, 1); n <= p.Groups; n++ {
		r.add(regexGroup(m, text, n))
	}
	return r.take()
}

func regexpMatch(site *Site) (Kernel, error) {
	parts := newRegexParts()
	return regexFunction(2, func(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
		p, err := c.single(args, row, regex.Captures)
		if text := args[0].Bytes[row]; err == nil {
			if m := p.First(text); m != nil {
				return value.Datum{Bytes: site.Arena.Copy(parts.groups(p, m, text))}, nil
			}
		}
		return value.Datum{Null: true}, err
	})(site)
}

func regexpMatches(site *Site) (Generator, error) {
	cache, parts := &regexCache{site: site, flagsAt: 2}, newRegexParts()
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		p, err := cache.pattern(args, row, regex.Captures)
		switch text := args[0].Bytes[row]; {
		case err != nil:
		case p.Global && !p.Repeatable():
			return ErrDelegate
		case p.Global:
			p.All(text, func(m regex.Match) bool {
				err = yield(value.Datum{Bytes: parts.groups(p, m, text)})
				return err == nil
			})
		default:
			if m := p.First(text); m != nil {
				return yield(value.Datum{Bytes: parts.groups(p, m, text)})
			}
		}
		return err
	}, nil
}

// splitAtRegex yields what lies between the matches. An empty match divides nothing at either end of the text, or right
// after another match.
func splitAtRegex(c *regexCache, args []*value.Vector, row int, yield func(value.Datum) error) error {
	p, err := c.repeated(args, row, regex.Extent)
	if err != nil {
		return err
	}
	text, done := args[0].Bytes[row], 0
	p.All(text, func(m regex.Match) bool {
		if m.Start() < len(text) && m.End() > done {
			err, done = yield(value.Datum{Bytes: text[done:m.Start()]}), m.End()
		}
		return err == nil
	})
	if err := cmp.Or(err, c.site.Err()); err != nil {
		return err
	}
	return yield(value.Datum{Bytes: text[done:]})
}

func regexpSplitToArray(site *Site) (Kernel, error) {
	parts := newRegexParts()
	return regexFunction(2, func(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
		err := splitAtRegex(c, args, row, func(part value.Datum) error {
			parts.add(part)
			return nil
		})
		return value.Datum{Bytes: site.Arena.Copy(parts.take())}, err
	})(site)
}

func regexpSplitToTable(site *Site) (Generator, error) {
	cache := &regexCache{site: site, flagsAt: 2}
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		return splitAtRegex(cache, args, row, yield)
	}, nil
}
