//go:build !serverless

package datetime

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// grammar expands each <name> to one of its choices, and each <n> to a number below n. <0n> is padded to two digits.
type grammar map[string]string

var placeholder = regexp.MustCompile(`<\w+>`)

func (g grammar) expand(random *rand.Rand, text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		name = strings.Trim(name, "<>")
		limit, err := strconv.ParseInt(name, 10, 64)
		switch {
		case err != nil:
			return g.expand(random, pick(random, strings.Split(g[name], "|")...))
		case name[0] == '0':
			return fmt.Sprintf("%02d", random.Int64N(limit))
		}
		return strconv.FormatInt(random.Int64N(limit), 10)
	})
}

// sentences expands a template many times. If the server rejects nonsense just as PostgreSQL 17 does, which older ones
// do not, some of the results are shuffled or mistyped.
func (g grammar) sentences(t *testing.T, random *rand.Rand, template string) (sentences []string) {
	t.Helper()
	for range *rounds {
		text := g.expand(random, template)
		switch at := random.IntN(len(text) + 1); {
		case pgtest.Cluster(t).Version() < 17:
		case random.IntN(5) == 0:
			words := strings.Fields(text + " " + g.expand(random, "<stray>"))
			random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
			text = strings.Join(words, " ")
		case random.IntN(4) == 0:
			text = text[:at] + pick(random, strings.Split("||| |-|+|.|:|/|,|0|7|T|j", "|")...) +
				text[min(at+random.IntN(2), len(text)):]
		}
		sentences = append(sentences, text)
	}
	return sentences
}

var timestampGrammar = grammar{
	"year":  "19<0100>|20<0100>|20<0100>|<0100>|<10000>|<300000>|<6000000>",
	"month": "Jan|february|MAR|apr|May|june|jul|August|sept|oct|nov|Dec",
	"sep":   "-|/|.",
	"date": "<year>-<013>-<032>|<year>-<013>-<032>|<13>/<32>/<year>|<32>.<13>.<year>|" +
		"<month> <32>, <year>|<32> <month> <year>|<year>.<370>|<year> <13> <32>|" +
		"<year><sep><month><sep><32>|<32>-<month>-<year>|<month>-<32>-<year>|<year><013><032>|" +
		"J<5000000>|Tue <month> <32> <year>|2024-03-10|2024-11-03|2024-03-31|2024-10-27|today|yesterday|tomorrow",
	"clock": "<025>:<061>|<024>:<060>:<061>|<03>:<060>:<060>.<1000>|<24>:<60>:<60>.<100000000>|<14>:<060> <meridiem>|" +
		"<024><060><060>|<024><060>|<60>:<60>.<10>|24:00:00|23:59:60|allballs",
	"meridiem": "am|PM",
	"zone": "|||Z|+<017>|-<016>:<061>|+<16><060>|-<16>:<060>:<060>| PST| cest| MET DST| MSK| VET| Japan|" +
		" America/Sao_Paulo| australia/sydney| Etc/GMT+5| UTC+<15>| abc3def| Mars/Olympus",
	"era":       "|||||| BC| ad",
	"timestamp": "<date><era>|<date> <clock><zone><era>|<date> <clock><zone>|<year>-<013>-<032>T<clock><zone>|<special>",
	"special":   "now|epoch|infinity|-infinity|J<5000000>.<1000>|<month> <32> <clock> <year><zone>|<date> at <clock>",
	"time":      "<clock>|<clock><zone>|T<clock>|<year>-<013>-<032> <clock><zone>|now",
	"stray":     "|||<100>|<month>|<clock>|<zone>|dst|t|j|y|on|epoch|now|mon|pm|bc|<99999999999>",
}

func TestDatesAndTimesReadAndPrintAsInPostgreSQL(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, o := range newOracles(t) {
		inputs := timestampGrammar.sentences(t, random, "<timestamp>")
		compareText(t, o, "date", inputs, ParseDate, AppendDate)
		compareText(t, o, "timestamp", inputs, ParseTimestamp, AppendTimestamp)
		compareText(t, o, "timestamptz", inputs, ParseTimestampTZ, AppendTimestampTZ)
		compareText(t, o, "time", timestampGrammar.sentences(t, random, "<time>"), ParseTime,
			func(dst []byte, clock int64, _ *Settings) []byte { return AppendTime(dst, clock) })
	}
}

var intervalGrammar = grammar{
	"sign":   "||||-|+",
	"minus":  "|||-",
	"n":      "<3>|<100>|<100>|<100>.<1000>|.<10000000>|<100000>|<3000000000>",
	"unit":   "microseconds|us|milliseconds|ms|s|seconds|m|min|h|hours|d|day|days|w|weeks|mon|y|years|dec|c|mils",
	"amount": "<sign><n> <unit>|<sign><n><unit>",
	"clock":  "<sign><100>:<061>|<sign><30>:<060>:<061>|<sign><30>:<060>:<060>.<10000000>|<sign><60>:<60>.<10>",
	"interval": "<sign><n>|<amount>|<amount> <amount>|@ <amount> <amount> <amount> ago|<amount> <clock>|<clock>|" +
		"<sign><100>-<13>|<sign><100> <clock>|<sign><100>-<12> <sign><100> <clock>|<sign><100> <sign><30>|" +
		"P<isoDate><isoTime>",
	"isoDate": "|<minus><n>Y<minus><n>M<minus><n>D|<n>W|<n>D|<n>-<n>-<n>|<n>-<n>|<n>|20<0100><013><031>",
	"isoTime": "|T<minus><n>H<minus><n>M<minus><n>S|T<n>S|T<n>:<n>:<n>|T<n>:<n>|T<024><060><060>|T1e<5>M",
	"stray":   "|||ago|<unit>|<n>|<clock>|infinity|-infinity|at|mm|qtr|today|9223372036854775807 us",
}

func TestIntervalsReadAndPrintAsInPostgreSQL(t *testing.T) {
	qualifiers := []struct {
		sql       string
		mask      fieldMask
		precision int32
	}{
		{"(2)", maskAll, 2}, {"year", maskYear, -1}, {"month", maskMonth, -1}, {"day", maskDay, -1},
		{"year to month", maskYear | maskMonth, -1}, {"day to hour", maskDay | maskHour, -1},
		{"hour to minute", maskHour | maskMinute, -1}, {"minute to second(0)", maskMinute | maskSecond, 0},
	}
	random := rand.New(rand.NewPCG(2, 2))
	for _, o := range newOracles(t) {
		check := func(qualifier string, mask fieldMask, precision int32, inputs []string) {
			typmod, err := IntervalTypmod(int32(mask), precision)
			if err != nil {
				t.Fatal(err)
			}
			parse := func(text []byte, s *Settings) (Interval, error) { return ParseInterval(text, typmod, s) }
			compareText(t, o, "interval "+qualifier, inputs, parse, AppendInterval)
		}
		inputs := intervalGrammar.sentences(t, random, "<interval>")
		check("", maskAll, -1, inputs)
		for _, q := range qualifiers {
			check(q.sql, q.mask, q.precision, inputs[:len(inputs)/len(qualifiers)])
		}
	}
}
