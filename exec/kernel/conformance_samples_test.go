//go:build !serverless

// The conformance tests compare every kernel and every codec with a real PostgreSQL, on the samples in testdata.
//
// testdata/samples/TYPE.txt holds a type's samples, one text input per line. Codecs get them all, and kernels those that
// are well formed. An empty line is the empty string, and four prefixes are special:
//
//	## a comment
//	pg17: infinity        used only if the server is at least this version
//	quoted: "tab\t"       a Go string literal; it may follow a version
//	rare: (a)\1           a kernel may answer ErrDelegate, as it otherwise may only where PostgreSQL fails
//
// testdata/samples/NAME.N.txt replaces the samples of argument N, counted from 0, of the functions called NAME. An
// operator goes by the name of its function, as in textlike.1.txt. NAME.N.TYPE.txt does so only for an argument of
// that type. A file with no line that is well formed for the argument's type is passed over.
//
// testdata/since/*.txt lists what PostgreSQL added or changed, so that older servers are not asked about it:
//
//	16 date_add(timestamptz,interval)       a signature, or a name for all its signatures
//	17 -(timestamp,timestamp) infinity      only the calls in which a sample matches this regular expression
package kernel_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const rarePrefix = "rare: "

var versionPrefix = regexp.MustCompile(`^pg(\d+): ?`)

// readTestdata returns a file's lines but for comments, and nothing if there is no such file.
func readTestdata(t *testing.T, path string) (lines []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "##") {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// readSampleFile returns the inputs in testdata/samples/name.txt that a server of the given version can judge.
func readSampleFile(t *testing.T, name string, version int) (inputs []string) {
	t.Helper()
	for _, line := range readTestdata(t, filepath.Join("testdata", "samples", name+".txt")) {
		if match := versionPrefix.FindStringSubmatch(line); match != nil {
			if needed, _ := strconv.Atoi(match[1]); version < needed {
				continue
			}
			line = line[len(match[0]):]
		}
		if literal, ok := strings.CutPrefix(line, "quoted: "); ok {
			var err error
			line, err = strconv.Unquote(literal)
			if err != nil {
				t.Fatalf("%s.txt: %s: %v", name, literal, err)
			}
		}
		inputs = append(inputs, line)
	}
	return inputs
}

// laterChanges is what came after the server's version, by signature or name. A nil pattern stands for every call.
type laterChanges map[string][]*regexp.Regexp

func readLaterChanges(t *testing.T, version int) laterChanges {
	t.Helper()
	changes := laterChanges{}
	paths, _ := filepath.Glob(filepath.Join("testdata", "since", "*.txt"))
	for _, path := range paths {
		for _, line := range readTestdata(t, path) {
			if line == "" {
				continue
			}
			fields := strings.SplitN(line, " ", 3)
			since, err := strconv.Atoi(fields[0])
			if err != nil || len(fields) < 2 {
				t.Fatalf("%s: %q does not start with a version and a signature", path, line)
			}
			var pattern *regexp.Regexp
			if len(fields) == 3 {
				pattern = regexp.MustCompile(strings.TrimSpace(fields[2]))
			}
			if version < since {
				changes[fields[1]] = append(changes[fields[1]], pattern)
			}
		}
	}
	return changes
}

// cover reports whether a call with these inputs has changed. With no inputs, it asks about the whole signature.
func (c laterChanges) cover(signature string, inputs ...string) bool {
	name, _, _ := strings.Cut(signature, "(")
	return slices.ContainsFunc(slices.Concat(c[signature], c[name]), func(pattern *regexp.Regexp) bool {
		return pattern == nil || slices.ContainsFunc(inputs, pattern.MatchString)
	})
}

// Inputs for arguments that are not just any value of their type: a type modifier is one that the parser could have
// made, and a count decides the size of the result. A sample file for the argument takes precedence.
var (
	smallCounts      = []string{"-2147483648", "-1", "0", "1", "2", "3", "7", "40"}
	lengthTypmods    = []string{"-1", "5", "6", "7", "9", "24"} // the length plus 4
	precisionTypmods = []string{"-1", "0", "1", "3", "5", "6"}

	constrainedSecondArgument = map[string][]string{
		"repeat(text,int4)":    smallCounts,
		"lpad(text,int4)":      smallCounts,
		"rpad(text,int4)":      smallCounts,
		"lpad(text,int4,text)": smallCounts,
		"rpad(text,int4,text)": smallCounts,

		"bpchar(bpchar,int4,bool)":      lengthTypmods,
		"varchar(varchar,int4,bool)":    lengthTypmods,
		"time(time,int4)":               precisionTypmods,
		"timestamp(timestamp,int4)":     precisionTypmods,
		"timestamptz(timestamptz,int4)": precisionTypmods,
		// None, (1,0), (5,2), (3,3), (18,4), (40,20), (2,5) and (5,-2).
		"numeric(numeric,int4)": {"-1", "65540", "327686", "196615", "1179656", "2621464", "131081", "329730"},
		// None, (0), (3), YEAR, MONTH, DAY, HOUR, MINUTE, YEAR TO MONTH and DAY TO SECOND(2).
		"interval(interval,int4)": {
			"-1", "2147418112", "2147418115", "327679", "196607", "589823", "67174399", "134283263", "458751", "470286338",
		},
	}
)

// sharedSamples names the files that serve a family of functions. The first that matches "SIGNATURE N" counts.
var sharedSamples = []struct{ arguments, file string }{
	{`^to_char\(timestamp.* 1`, "template_timestamp"},
	{`^to_char\(interval.* 1`, "template_interval"},
	{`^to_char.* 1`, "template_number"},
	{`^to_(date|timestamp)\(text.* 0`, "template_datetime_input"},
	{`^to_(date|timestamp)\(text.* 1`, "template_datetime_format"},
	{`^[a-z0-9]+range\(.*,text\) 2`, "range_brackets"},
	{`^(sin|cos|tan|cot)d\(.* 0`, "degrees"},
	{`^(asin|acos)d\(.* 0`, "ratio"},
	{`^(\^|pow|power|log)\(numeric,.* 0`, "power_base"},
	{`^(\^|pow|power|log)\(numeric,.* 1`, "power_exponent"},
	{`^array_fill.* [12]`, "array_extents"},
	{`^(!?~\*?\(\w+,text\)|regexp_.*|substring\(text,text\)) 1`, "regex_pattern"},
	{`^regexp_replace.* 2`, "regex_replacement"},
	{`^substring\(text,text,text\) 1`, "similar_pattern"},
	{`^substring\(text,text,text\) 2`, "similar_escape"},
	{`^regexp_(replace\(text,text,text,int4.* [34]|instr.* [2346])`, "regex_start"},
	{`^(convert\w*|length)\(\w+,name.* [12]`, "encoding"},
	{`^(is_normalized|normalize).* 1`, "normal_form"},
	{`^(jsonb_path_.*|@[?@]\(jsonb,jsonpath\)) 0`, "jsonpath_document"},
	{`^jsonb_path_.* 2`, "jsonpath_variables"},
	{`^((bit|varbit)\(.* 1|(get|set)_(bit|byte).* [12]|(<<|>>)\(bit.* 1)`, "bit_index"},
	{`^regexp_(like.* 2|match.* 2|split.* 2|replace.*text\) [35]|count.* 3|substr.* 4|instr.* 5)`, "regex_flags"},
	{`^regexp_(count.* 2|substr.* 2)`, "regex_start"},
}

func sharedSampleFile(signature string, position int) string {
	for _, shared := range sharedSamples {
		if regexp.MustCompile(shared.arguments).MatchString(signature + " " + strconv.Itoa(position)) {
			return shared.file
		}
	}
	return ""
}
