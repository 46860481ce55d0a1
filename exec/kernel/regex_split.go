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

// textList gathers texts into an array.
type textList struct {
	parts *value.Vector
	array []byte
}

func newTextList() *textList { return &textList{parts: value.NewVector(value.Text, 0)} }

func (r *textList) add(part value.Datum) {
	r.parts.Resize(r.parts.Len() + 1)
	r.parts.Set(r.parts.Len()-1, part)
}

// take returns the array of the parts added since the last call. It lasts until the next.
func (r *textList) take() []byte {
	r.array = value.AppendArray(r.array[:0], []value.Dimension{{Length: int32(r.parts.Len()), Lower: 1}}, r.parts)
	r.parts.Resize(0)
	return r.array
}

// groups returns the array of a match's groups, or of the match itself if the pattern has none.
func (r *textList) groups(p *regex.Pattern, m regex.Match, text []byte) []byte {
	for n := min(p.Groups, 1); n <= p.Groups; n++ {
		r.add(regexGroup(m, text, n))
	}
	return r.take()
}

func regexpMatch(site *Site) (Kernel, error) {
	parts := newTextList()
	return regexFunction(2, func(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
		p, err := c.single(args, row, "regexp_match")
		if text := args[0].Bytes[row]; err == nil {
			if m := p.First(text, regex.Captures); m != nil {
				return value.Datum{Bytes: site.Arena.Copy(parts.groups(p, m, text))}, nil
			}
		}
		return value.Datum{Null: true}, err
	})(site)
}

func regexpMatches(site *Site) (Generator, error) {
	cache, parts := &regexCache{site: site, flagsAt: 2}, newTextList()
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		p, err := cache.pattern(args, row)
		if err != nil {
			return err
		}
		text := args[0].Bytes[row]
		p.All(text, 0, regex.Captures, func(m regex.Match) bool {
			err = yield(value.Datum{Bytes: parts.groups(p, m, text)})
			return err == nil && p.Global
		})
		return err
	}, nil
}

// splitAtRegex yields what lies between the matches. An empty match divides nothing at either end of the text, or right
// after another match.
func splitAtRegex(c *regexCache, function string, args []*value.Vector, row int, yield func(value.Datum) error) error {
	p, err := c.single(args, row, function)
	if err != nil {
		return err
	}
	text, done := args[0].Bytes[row], 0
	p.All(text, 0, regex.Extent, func(m regex.Match) bool {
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
	parts := newTextList()
	return regexFunction(2, func(c *regexCache, args []*value.Vector, row int) (value.Datum, error) {
		err := splitAtRegex(c, "regexp_split_to_array", args, row, func(part value.Datum) error {
			parts.add(part)
			return nil
		})
		return value.Datum{Bytes: site.Arena.Copy(parts.take())}, err
	})(site)
}

func regexpSplitToTable(site *Site) (Generator, error) {
	cache := &regexCache{site: site, flagsAt: 2}
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		return splitAtRegex(cache, "regexp_split_to_table", args, row, yield)
	}, nil
}
