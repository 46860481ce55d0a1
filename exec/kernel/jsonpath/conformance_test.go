//go:build !serverless

package jsonpath_test

import (
	"bytes"
	"errors"
	"flag"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/exec/kernel/jsonpath"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/json"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

var pathCount = flag.Int("paths", 600, "how many random paths to try")

type generator struct {
	*rand.Rand
	methods string
}

func (g generator) pick(choices string) string {
	fields := strings.Split(choices, ";")
	return fields[g.IntN(len(fields))]
}

func (g generator) document(depth int) string {
	if depth == 0 || g.IntN(4) == 0 {
		return g.pick(`1;2;0;-1.50;2.5;1e10;"a";"Ab";"é\n";"12";" 1.5";"yes";"nan";true;false;null`)
	}
	items, isObject := make([]string, g.IntN(4)), g.IntN(2) == 0
	for i := range items {
		items[i] = g.document(depth - 1)
		if isObject {
			items[i] = g.pick(`"a";"a";"b";"key"`) + ":" + items[i]
		}
	}
	if isObject {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

// value returns an expression that starts from one of some roots.
func (g generator) value(depth int, roots string) (path string) {
	switch n := g.IntN(12); {
	case n < 2:
		return g.pick(`1;2;0;-1;1.50;.5;1e1;"a";"\u00e9\n";null;true;$x;$"y";$z`)
	case n == 2 && depth > 0:
		return g.value(depth-1, roots) + g.pick(" + ; - ; * ; / ; % ") + g.value(depth-1, roots)
	case n == 3 && depth > 0:
		return g.pick("-;+") + g.value(depth-1, roots)
	case n == 4 && depth > 0:
		path = "(" + g.value(depth-1, roots) + ")"
	case n == 5 && depth > 0 && g.IntN(3) == 0:
		return "(" + g.condition(depth-1, roots) + ").type()"
	default:
		path = g.pick(roots)
	}
	for range g.IntN(4) {
		path += g.step(depth, roots)
	}
	return path
}

func (g generator) step(depth int, roots string) string {
	switch n := g.IntN(12); {
	case n < 2 && depth > 0:
		return " ? (" + g.condition(depth-1, "@;@;@;"+roots) + ")"
	case n == 2 && depth > 0:
		return "[" + g.value(depth-1, "last;"+roots) + "]"
	case n == 3:
		return "." + g.pick(g.methods) + "()"
	case n == 4:
		return g.pick(".**;.**{1};.**{0 to 1};.**{last};.**{1 to last};.keyvalue().key;.keyvalue().value")
	}
	return g.pick(`.a;.a;."b";.*;[*];[*];[0];[last];[1 to 5];[0, last - 1];[1.7]`)
}

func (g generator) condition(depth int, roots string) string {
	switch n := g.IntN(12); {
	case n < 2 && depth > 0:
		return g.condition(depth-1, roots) + g.pick(" && ; || ") + g.condition(depth-1, roots)
	case n == 2 && depth > 0:
		return strings.Replace(g.pick("!(_);(_) is unknown;(_)"), "_", g.condition(depth-1, roots), 1)
	case n == 3:
		return g.pick("exists (;!EXISTS(") + g.value(depth, roots) + ")"
	case n == 4:
		return g.value(depth, roots) + g.pick(` starts with "A"; starts with $y; like_regex "^a" flag "i"; like_regex "é.$";`+
			` like_regex "é.$" flag "ms"; like_regex "." flag "qx"; like_regex "\\d"`)
	}
	return g.value(depth, roots) + g.pick("==; == ; != ; <> ; < ; <= ; > ; >= ") + g.value(depth, roots)
}

// path now and then has a mistake.
func (g generator) path() string {
	path := g.value(2, "$")
	if g.IntN(4) == 0 {
		path = g.condition(2, "$")
	}
	if at := g.IntN(len(path)); g.IntN(8) == 0 && path[at] < 0x80 {
		path = path[:at] + g.pick(`;;;(;);@; last ;";.;/* c */; == 1;!;[;,`) + path[at+1:]
	}
	return g.pick(";;lax ;strict ;strict ") + path
}

// answer returns the server's text for one value, or its SQLSTATE.
func answer(t *testing.T, conn *pgconn.PgConn, query string, args ...string) string {
	t.Helper()
	params := make([][]byte, len(args))
	for i, arg := range args {
		params[i] = []byte(arg)
	}
	result := conn.ExecParams(t.Context(), query, params, nil, nil, nil).Read()
	if refusal, is := errors.AsType[*pgconn.PgError](result.Err); is {
		return refusal.Code
	} else if result.Err != nil {
		t.Fatal(result.Err)
	}
	return string(result.Rows[0][0])
}

// outcome is the counterpart of answer.
func outcome(text []byte, err error) string {
	if err != nil {
		return string(pgerr.From(err).Code)
	}
	return string(text)
}

func truthText(truth jsonpath.Truth, err error) ([]byte, error) {
	return []byte(map[jsonpath.Truth]string{jsonpath.True: "t", jsonpath.False: "f"}[truth]), err
}

var functions = map[string]func(*jsonpath.Path, jsonpath.Input) ([]byte, error){
	"exists": func(p *jsonpath.Path, in jsonpath.Input) ([]byte, error) { return truthText(p.Exists(in)) },
	"match":  func(p *jsonpath.Path, in jsonpath.Input) ([]byte, error) { return truthText(p.Match(in)) },
	"query_array": func(p *jsonpath.Path, in jsonpath.Input) ([]byte, error) {
		items, _, err := p.Query(in)
		return []byte("[" + string(bytes.Join(items, []byte(", "))) + "]"), err
	},
}

// stepsAfterParenthesis matches the paths that PostgreSQL may print with too few.
var stepsAfterParenthesis = regexp.MustCompile(`[^(]\)[.?\[]`)

func TestRandomPathsAgreeWithPostgreSQL(t *testing.T) {
	const variables = `{"x": [1, 2], "y": "a"}`
	conn := pgtest.ConnectTo(t, pgtest.Database(t, "LOCALE 'C'"))
	g := generator{rand.New(rand.NewPCG(1, 1)), "type;size;SIZE;abs;floor;ceiling;double;keyvalue"}
	if pgtest.Cluster(t).Version() >= 17 {
		g.methods += ";number;integer;bigint;boolean;string"
	}
	compared := 0
	for range *pathCount {
		source := g.path()
		path, err := jsonpath.Parse(source, collate.C)
		if errors.Is(err, jsonpath.ErrUnsupported) {
			continue
		}
		var printed []byte
		if err == nil { // What runs is what has been printed and read back.
			printed = path.AppendText(nil)
			path, err = jsonpath.Parse(string(printed), collate.C)
		}
		got, want := outcome(printed, err), answer(t, conn, "SELECT $1::jsonpath", source)
		if got != want && (!stepsAfterParenthesis.Match(printed) || withoutParentheses.Replace(got) != withoutParentheses.Replace(want)) {
			t.Errorf("%s: read as %s, want %s", source, got, want)
		}
		if err != nil {
			continue
		}
		for _, name := range []string{"query_array", "query_array", "exists", "match"} {
			document, _ := new(json.Normalizer).Append(nil, []byte(g.document(3)))
			silent := g.pick("f;f;t")
			text, err := functions[name](path, jsonpath.Input{
				Document: document, Variables: []byte(variables), Silent: silent == "t", Err: t.Context().Err,
			})
			if errors.Is(err, jsonpath.ErrUnsupported) {
				continue
			}
			compared++
			want := answer(t, conn, "SELECT jsonb_path_"+name+"($1, $2, $3, $4)", string(document), source, variables, silent)
			if got := outcome(text, err); got != want {
				t.Errorf("%s of %s on %s, silent %s: got %s, want %s", name, source, document, silent, got, want)
			}
		}
	}
	if compared < 3**pathCount {
		t.Errorf("only %d calls were compared", compared)
	}
}

var withoutParentheses = strings.NewReplacer("(", "", ")", "")
