package bind

import (
	"errors"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Statement is one parsed statement.
type Statement struct {
	// Source is the whole text that was parsed. Error positions count from its start.
	Source string
	tree   *pg.Node
	end    int // of the statement, in Source
	// paramTypes is the list of a PREPARE.
	paramTypes []*pg.Node
	filling    *definition.Relation // set, and the other fields are not, in a statement that Filling made
}

// Parse splits sql into statements. Text that holds only spaces, comments and semicolons has none.
func Parse(sql string) ([]*Statement, error) {
	if err := value.CheckUTF8([]byte(sql)); err != nil {
		return nil, err
	}
	if err := checkDepth(sql); err != nil {
		return nil, err
	}
	result, err := pg.Parse(sql)
	if err != nil {
		return nil, parseError(sql, err)
	}
	statements := make([]*Statement, len(result.Stmts))
	for i, raw := range result.Stmts {
		statements[i] = &Statement{Source: sql, tree: raw.Stmt, end: len(sql)}
		if raw.StmtLen > 0 {
			statements[i].end = int(raw.StmtLocation + raw.StmtLen)
		}
	}
	return statements, nil
}

// grammarCodes restores the SQLSTATEs that the parser's library drops. An error whose message starts with none of
// these is a syntax error.
var grammarCodes = map[pgerr.Code][]string{
	pgerr.FeatureNotSupported: {
		"CREATE ASSERTION is not", "CREATE EXTENSION ... FROM", "CREATE OR REPLACE CONSTRAINT TRIGGER",
		"CREATE SCHEMA IF NOT EXISTS cannot", "MATCH PARTIAL", "UNENCRYPTED PASSWORD", "UNIQUE predicate",
		"WITH CHECK OPTION not", "a column list with", "aggregates cannot have", "an ordered-set aggregate with",
		"current database cannot", "dropping an enum value", "only string constants are supported",
	},
	pgerr.CharacterNotInRepertoire: {"invalid byte sequence"},
	pgerr.InvalidParameterValue: {
		"column number must be", "precision for type float", "unrecognized JSON encoding", "unrecognized partitioning",
	},
	pgerr.WindowingError:      {"frame start", "frame end"},
	pgerr.StatementTooComplex: {"memory exhausted"}, // the grammar's own stack
}

func parseError(sql string, err error) error {
	failure, ok := errors.AsType[*parser.Error](err)
	if !ok {
		return errTooDeep // the text parsed, so it is protobuf's recursion limit that refused the tree
	}
	code := pgerr.SyntaxError
	for candidate, prefixes := range grammarCodes {
		for _, prefix := range prefixes {
			if strings.HasPrefix(failure.Message, prefix) {
				code = candidate
			}
		}
	}
	// Only the scanner has a code for this; the later pass over U& strings calls it a syntax error.
	if failure.Message == "invalid Unicode escape" && failure.Funcname == "core_yylex" {
		code = pgerr.InvalidEscapeSequence
	}
	result := pgerr.New(code, "%s", failure.Message)
	if failure.Cursorpos > 0 {
		characters := []rune(sql) // The parser counts characters, and Offset counts bytes.
		result.Offset = len(string(characters[:min(failure.Cursorpos-1, len(characters))])) + 1
		if WithoutPassword(sql) != sql { // The message may be logged.
			result.Message, _, _ = strings.Cut(result.Message, " at or near ")
		}
	}
	return result
}

// UndefinedParameter returns the error for the first parameter in the source, for use where none can be supplied.
// It is nil if there is no parameter.
func (s *Statement) UndefinedParameter() error {
	scan, err := pg.Scan(s.Source)
	if err != nil {
		return parseError(s.Source, err)
	}
	for _, token := range scan.Tokens {
		if token.Token == pg.Token_PARAM {
			name := s.Source[token.Start:token.End]
			return pgerr.New(pgerr.UndefinedParameter, "there is no parameter %s", name).At(token.Start)
		}
	}
	return nil
}
