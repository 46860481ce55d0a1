package integration

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// script is a file in testdata: SQL, divided by commands on lines of their own.
//
//	\database OPTIONS   clauses of CREATE DATABASE, for the sources and the reference
//	\source a           what follows sets up that source: a, b, or shared for the types that both define
//	\computes           any source may compute for any query, as with --source-computes
//	\session SQL        settings for the queries that follow, in place of the previous ones
//	\rows               the queries that follow return the same rows as the reference, in any order
//	\ordered            they return them in the same order, so they must leave no ties
//	\errors             they fail with the same SQLSTATE and position
//
// A query ends with the line that ends in a semicolon. "\rows text" leaves out the binary format, in which arrays and
// composites hold the OIDs of user-defined types.
type script struct {
	setup    dataSetup
	computes bool
	queries  []scriptQuery
}

type scriptQuery struct {
	line                     int
	sql, session             string
	ordered, fails, textOnly bool
}

func readScript(t *testing.T, path string) *script {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := new(script)
	sources := map[string]*string{"a": &s.setup.a, "b": &s.setup.b, "shared": &s.setup.shared}
	var source *string // nil among the queries
	var query scriptQuery
	for i, line := range strings.Split(string(content), "\n") {
		command, argument, _ := strings.Cut(line, " ")
		isCommand := strings.HasPrefix(line, `\`)
		switch {
		case isCommand && query.sql != "":
			t.Fatalf("%s:%d: the query has no semicolon", path, query.line)
		case command == `\database`:
			s.setup.options = argument
		case command == `\source` && sources[argument] != nil:
			source = sources[argument]
		case command == `\computes`:
			s.computes = true
		case command == `\session`:
			query.session = argument
		case slices.Contains([]string{`\rows`, `\ordered`, `\errors`}, command) && (argument == "" || argument == "text"):
			source = nil
			query.ordered, query.fails, query.textOnly = command == `\ordered`, command == `\errors`, argument == "text"
		case isCommand:
			t.Fatalf("%s:%d: unknown command %s", path, i+1, line)
		case source != nil:
			*source += line + "\n"
		case query.sql != "":
			query.sql += "\n" + line
		case line != "" && !strings.HasPrefix(line, "--"):
			query.line, query.sql = i+1, line
		}
		if strings.HasSuffix(query.sql, ";") {
			s.queries = append(s.queries, query)
			query.sql = ""
		}
	}
	if query.sql != "" || len(s.queries) == 0 {
		t.Fatalf("%s does not end with a whole query", path)
	}
	return s
}
