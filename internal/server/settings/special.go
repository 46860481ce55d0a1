package settings

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/pgerr"
	types "pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

// This file holds the settings that have a syntax of their own.

var listItem = regexp.MustCompile(`^(?:"((?:[^"]|"")*)"|([^\s,"][^\s,]*))\s*(,\s*|$)`)

// splitIdentifiers reads a list such as `"$user", Public`. The result is not nil even if the list is empty.
func splitIdentifiers(name, input string) ([]string, error) {
	names := []string{}
	for rest := strings.TrimLeft(input, spaces); rest != ""; {
		item := listItem.FindStringSubmatch(rest)
		if item == nil || item[0] == rest && item[3] != "" {
			return nil, invalidValue(name, input).WithDetail("List syntax is invalid.")
		}
		identifier := strings.ReplaceAll(item[1], `""`, `"`) + strings.Map(lowerASCII, item[2])
		names = append(names, truncateName(identifier))
		rest = rest[len(item[0]):]
	}
	return names, nil
}

func lowerASCII(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	return r
}

func truncateName(name string) string { return string(types.TruncateName([]byte(name))) }

func parseSearchPath(name, input string, _ *Effect) (value, error) {
	schemas, err := splitIdentifiers(name, input)
	return value{text: input, store: func(e *Effect) { e.SearchPath = schemas }}, err
}

var snapshotPair = regexp.MustCompile(`^\s*([^=\s]+)\s*=\s*([0-9A-F]+(?:-[0-9A-F]+)+)\s*$`)

func parseSnapshots(name, input string, _ *Effect) (value, error) {
	snapshots := map[string]string{}
	for pair := range strings.FieldsFuncSeq(input, func(r rune) bool { return r == ',' }) {
		parts := snapshotPair.FindStringSubmatch(pair)
		if parts == nil || snapshots[parts[1]] != "" {
			return value{}, invalidValue(name, input).WithHint("Give what pgsmj snapshot prints, such as crm=00000003-0000001B-1.")
		}
		snapshots[parts[1]] = parts[2]
	}
	return value{text: input, store: func(e *Effect) { e.Snapshots = snapshots }}, nil
}

var (
	dateStyleNames = []string{datetime.ISO: "ISO", datetime.SQL: "SQL", datetime.Postgres: "Postgres",
		datetime.German: "German"}
	dateOrderNames = []string{datetime.MDY: "MDY", datetime.DMY: "DMY", datetime.YMD: "YMD"}
)

// choice is a half of DateStyle, which may be named more than once but only one way.
type choice[T comparable] struct {
	value           T
	made, conflicts bool
}

func (c *choice[T]) choose(value T) {
	*c = choice[T]{value: value, made: true, conflicts: c.conflicts || c.made && c.value != value}
}

func (c *choice[T]) suggest(value T) {
	if !c.made {
		c.value = value
	}
}

// parseDateStyle takes an output style, a field order, or both. A half that is not named stays as it is.
func parseDateStyle(name, input string, now *Effect) (value, error) {
	words, err := splitIdentifiers(name, input)
	if err != nil {
		return value{}, err
	}
	style := choice[datetime.DateStyle]{value: now.Values.DateStyle}
	order := choice[datetime.DateOrder]{value: now.Values.DateOrder}
	for _, spelled := range words {
		switch word := strings.ToLower(spelled); {
		case word == "iso":
			style.choose(datetime.ISO)
		case word == "sql":
			style.choose(datetime.SQL)
		case strings.HasPrefix(word, "postgres"):
			style.choose(datetime.Postgres)
		case word == "german":
			style.choose(datetime.German)
			order.suggest(datetime.DMY)
		case word == "ymd":
			order.choose(datetime.YMD)
		case word == "dmy", strings.HasPrefix(word, "euro"):
			order.choose(datetime.DMY)
		case word == "mdy", word == "us", strings.HasPrefix(word, "noneuro"):
			order.choose(datetime.MDY)
		case word == "default":
			style.suggest(datetime.ISO)
			order.suggest(datetime.MDY)
		default:
			return value{}, invalidValue(name, input).WithDetail(`Unrecognized key word: "%s".`, spelled)
		}
	}
	if style.conflicts || order.conflicts {
		return value{}, invalidValue(name, input).WithDetail(`Conflicting "datestyle" specifications.`)
	}
	text := dateStyleNames[style.value] + ", " + dateOrderNames[order.value]
	return value{text: text, store: func(e *Effect) { e.Values.DateStyle, e.Values.DateOrder = style.value, order.value }}, nil
}

var zoneInterval = regexp.MustCompile(`^(?i:interval)\s*'([^']*)'$`)

func parseTimeZone(name, input string, now *Effect) (value, error) {
	zone, err := loadZone(name, input, now)
	if err != nil {
		return value{}, err
	}
	return value{text: zone.Name(), store: func(e *Effect) { e.Values.Zone = zone }}, nil
}

func loadZone(name, input string, now *Effect) (*datetime.Zone, error) {
	quoted := zoneInterval.FindStringSubmatch(input)
	if quoted == nil {
		return datetime.LoadZone(input)
	}
	parsed := types.NewVector(types.Interval, 1)
	if err := types.Interval.Codec.ParseText(parsed, 0, []byte(quoted[1]), &now.Values); err != nil {
		return nil, err
	}
	const microsPerSecond, limit = 1_000_000, 7 * 24 * 3600
	offset := parsed.Intervals[0].Micros / microsPerSecond
	switch {
	case parsed.Intervals[0].Months != 0:
		return nil, invalidValue(name, input).WithDetail("Cannot specify months in time zone interval.")
	case parsed.Intervals[0].Days != 0:
		return nil, invalidValue(name, input).WithDetail("Cannot specify days in time zone interval.")
	case offset <= -limit || offset >= limit:
		return nil, invalidValue(name, input).WithDetail("UTC timezone offset is out of range.")
	}
	return datetime.FixedZone(int(offset)), nil
}

func parseClientEncoding(name, input string, _ *Effect) (value, error) {
	encoding, proper, err := charset.Lookup(input)
	switch {
	case err != nil:
		return value{}, err
	case proper == "":
		return value{}, invalidValue(name, input)
	case input == "UNICODE": // old JDBC drivers expect to read back what they sent
		proper = input
	}
	return value{text: proper, store: func(e *Effect) { e.Encoding = encoding }}, nil
}

// parseApplicationName escapes all but printable ASCII, since the name ends up in logs.
func parseApplicationName(_, input string, _ *Effect) (value, error) {
	var clean []byte
	for _, b := range []byte(truncateName(input)) {
		if ' ' <= b && b <= '~' {
			clean = append(clean, b)
		} else {
			clean = fmt.Appendf(clean, `\x%02x`, b)
		}
	}
	name := string(clean)
	return value{text: name, store: func(e *Effect) { e.ApplicationName = name }}, nil
}

// parseSessionAuthorization accepts only the user who logged in.
func parseSessionAuthorization(name, input string, now *Effect) (value, error) {
	user, database := now.User, now.Database
	if input != user {
		return value{}, pgerr.Unsupported("changing %s", name)
	}
	return value{text: user, store: func(e *Effect) { e.User, e.Database = user, database }}, nil
}

func timeout(field func(*Effect) *time.Duration) parser {
	store := func(e *Effect, n int) { *field(e) = time.Duration(n) * time.Millisecond }
	return integer(store, milliseconds, 0, maxInt)
}
