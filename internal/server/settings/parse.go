package settings

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgsmj/internal/base/pgerr"
)

// parser validates an input for the named setting. A few inputs are relative to the values in effect.
type parser func(name, input string, now *Effect) (value, error)

const (
	on, off = "on", "off"
	spaces  = " \t\n\r\f\v"
)

func invalidValue(name, input string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, input)
}

// stored returns a value that passes x to store, if there is one.
func stored[T any](text string, x T, store func(*Effect, T)) value {
	if store == nil {
		return value{text: text}
	}
	return value{text: text, store: func(e *Effect) { store(e, x) }}
}

func anyText(_, input string, _ *Effect) (value, error) { return value{text: input}, nil }

// only narrows a setting whose other values would change answers in ways that pgsmj does not follow.
func only(parse parser, allowed ...string) parser {
	return func(name, input string, now *Effect) (value, error) {
		v, err := parse(name, input, now)
		if err == nil && !slices.Contains(allowed, v.text) {
			return value{}, pgerr.Unsupported("%s = %s", name, v.text)
		}
		return v, err
	}
}

func onOff(b bool) string {
	if b {
		return on
	}
	return off
}

func boolean(store func(*Effect, bool)) parser {
	return func(name, input string, _ *Effect) (value, error) {
		word := strings.ToLower(input)
		abbreviates := func(full string) bool { return word != "" && strings.HasPrefix(full, word) }
		switch {
		case abbreviates("true"), abbreviates("yes"), word == on, word == "1":
			return stored(on, true, store).shownAs(form{kind: "bool"}), nil
		case abbreviates("false"), abbreviates("no"), word == off, word == "of", word == "0":
			return stored(off, false, store).shownAs(form{kind: "bool"}), nil
		}
		return value{}, pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" requires a Boolean value`, name)
	}
}

// synonyms are accepted, but not offered, by any setting that has the word on the right.
var synonyms = map[string]string{
	"true": on, "yes": on, "1": on, "false": off, "no": off, "0": off, "debug": "debug2",
}

// oneOf accepts the given words, and stores the index of the one chosen.
func oneOf(store func(*Effect, int), words ...string) parser {
	return func(name, input string, _ *Effect) (value, error) {
		word := strings.ToLower(input)
		if synonym, ok := synonyms[word]; ok {
			word = synonym
		}
		if i := slices.Index(words, word); i >= 0 {
			return stored(word, i, store).shownAs(form{kind: "enum", choices: words}), nil
		}
		return value{}, invalidValue(name, input).WithHint("Available values: %s.", strings.Join(words, ", "))
	}
}

type unit struct {
	name string
	size float64
}

// scale says what a number counts. The zero value is a plain number.
type scale struct {
	base  unit
	units []unit // those accepted, largest first
}

var (
	timeUnits   = []unit{{"d", 86400e6}, {"h", 3600e6}, {"min", 60e6}, {"s", 1e6}, {"ms", 1e3}, {"us", 1}}
	memoryUnits = []unit{{"TB", 1 << 40}, {"GB", 1 << 30}, {"MB", 1 << 20}, {"kB", 1 << 10}, {"B", 1}}

	count        = scale{}
	milliseconds = scale{unit{"ms", 1e3}, timeUnits}
	seconds      = scale{unit{"s", 1e6}, timeUnits}
	kilobytes    = scale{unit{"kB", 1 << 10}, memoryUnits}
	pages        = scale{unit{"8kB", 8 << 10}, memoryUnits}
)

var quantity = regexp.MustCompile(`^([-+]?(?:0[xX][[:xdigit:]]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))\s*(.*)$`)

// read returns the number of base units in an input such as "1.5 min".
func (s scale) read(name, input string) (float64, error) {
	parts := quantity.FindStringSubmatch(strings.Trim(input, spaces))
	if parts == nil {
		return 0, invalidValue(name, input)
	}
	n, err := strconv.ParseFloat(parts[1], 64)
	if whole, notWhole := strconv.ParseInt(parts[1], 0, 64); notWhole == nil { // octal and hexadecimal, as in C
		n, err = float64(whole), nil
	}
	i := slices.IndexFunc(s.units, func(u unit) bool { return u.name == parts[2] })
	switch {
	case err != nil, parts[2] != "" && s.units == nil:
		return 0, invalidValue(name, input)
	case parts[2] == "":
		return n, nil
	case i < 0:
		return 0, invalidValue(name, input).WithHint("Valid units for this parameter are %s.", s.unitNames())
	}
	n *= s.units[i].size
	if i+1 < len(s.units) { // a fraction is rounded to the next smaller unit
		n = math.RoundToEven(n/s.units[i+1].size) * s.units[i+1].size
	}
	return n / s.base.size, nil
}

func (s scale) unitNames() string {
	names := `and "` + s.units[0].name + `"`
	for _, u := range s.units[1:] {
		names = `"` + u.name + `", ` + names
	}
	return names
}

// write uses the largest unit that leaves no fraction.
func (s scale) write(n int) string {
	for _, u := range s.units {
		if total := float64(n) * s.base.size; n > 0 && math.Mod(total, u.size) == 0 {
			return strconv.Itoa(int(total/u.size)) + u.name
		}
	}
	return strconv.Itoa(n)
}

func integer(store func(*Effect, int), in scale, least, most int) parser {
	return func(name, input string, _ *Effect) (value, error) {
		exact, err := in.read(name, input)
		if err != nil {
			return value{}, err
		}
		exact = math.RoundToEven(exact)
		if exact < math.MinInt32 || exact > math.MaxInt32 {
			return value{}, invalidValue(name, input).WithHint("Value exceeds integer range.")
		}
		n := int(exact)
		if n < least || n > most {
			suffix := strings.TrimRight(" "+in.base.name, " ")
			return value{}, pgerr.New(pgerr.InvalidParameterValue,
				`%d%s is outside the valid range for parameter "%s" (%d%[2]s .. %[5]d%[2]s)`,
				n, suffix, name, least, most)
		}
		return stored(in.write(n), n, store).shownAs(form{kind: "integer", number: strconv.Itoa(n), unit: in.base.name}), nil
	}
}

func realNumber(least, most float64) parser {
	return func(name, input string, _ *Effect) (value, error) {
		n, err := strconv.ParseFloat(strings.Trim(input, spaces), 64)
		if err != nil || math.IsNaN(n) {
			return value{}, invalidValue(name, input)
		}
		if n < least || n > most {
			return value{}, pgerr.New(pgerr.InvalidParameterValue,
				`%.6g is outside the valid range for parameter "%s" (%.6g .. %.6g)`, n, name, least, most)
		}
		return value{text: strconv.FormatFloat(n, 'g', 6, 64), form: form{kind: "real"}}, nil
	}
}
