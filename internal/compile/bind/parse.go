package bind

import (
	"errors"
	"strings"
	"unicode/utf8"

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
	// textSize and treeSize are its parts of what Source and its parse tree take, in bytes.
	textSize, treeSize int64
	index              int // among those in Source
	lists              longLists
	// paramTypes is the list of a PREPARE.
	paramTypes []*pg.Node
	filling    *definition.Relation // set, and the other fields are not, in a statement that Filling made
}

// Parse splits sql into statements. Text that holds only spaces, comments and semicolons has none.
func Parse(sql string) ([]*Statement, error) { return ParseCharged(sql, nil) }

// ParseCharged is Parse that asks for its memory first.
func ParseCharged(sql string, charge Charge) ([]*Statement, error) {
	if err := checkUTF8(sql); err != nil {
		return nil, err
	}
	if err := charge.add(int64(len(sql))); err != nil {
		return nil, err
	}
	found := surveyOf(sql)
	if len(found.lists) > 0 {
		x, lists := abridged(sql, found.lists), longLists{}
		for _, list := range found.lists {
			lists[int32(list.end)] = list
		}
		raw, err := charged(charge, x.text.String(), found.tokens, x.parse)
		if err != nil {
			return nil, err
		}
		if lists.areAllInQueries(raw) {
			return statementsOf(sql, raw, lists, treeSize(x.text.Len(), found.tokens)), nil
		}
		found.tokens = countTokens(sql)
	}
	raw, err := charged(charge, sql, found.tokens, func() ([]*pg.RawStmt, *pgerr.Error) { return parseText(sql) })
	return statementsOf(sql, raw, nil, treeSize(len(sql), found.tokens)), err
}

func checkUTF8(sql string) error {
	if utf8.ValidString(sql) && !strings.Contains(sql, "\x00") { // This spares a copy of the text.
		return nil
	}
	return value.CheckUTF8([]byte(sql))
}

// charged runs the parser on a text of so many tokens, and leaves its tree charged for.
func charged(charge Charge, text string, tokens int, parse func() ([]*pg.RawStmt, *pgerr.Error)) ([]*pg.RawStmt, error) {
	const worthTrimming = 1 << 20
	scanning, parsing := int64(textCopies*len(text)+scannerBytes*tokens), int64(textCopies*len(text)+parserBytes*tokens)
	if err := charge.add(scanning); err != nil {
		return nil, err
	}
	if scanning > worthTrimming {
		defer trimHeap()
	}
	if err := checkDepth(text); err != nil { // It comes first, since no budget would put that right.
		return nil, err
	}
	if err := charge.add(parsing - scanning); err != nil {
		return nil, err
	}
	statements, failure := parse()
	if failure != nil {
		return nil, failure
	}
	return statements, charge.add(treeSize(len(text), tokens) - parsing)
}

func treeSize(length, tokens int) int64 { return int64(length + treeBytes*tokens) }

// parseText must not be given a text that checkDepth would refuse.
func parseText(sql string) ([]*pg.RawStmt, *pgerr.Error) {
	result, err := pg.Parse(sql)
	if err != nil {
		return nil, parseError(sql, err)
	}
	return result.Stmts, nil
}

func statementsOf(sql string, parsed []*pg.RawStmt, lists longLists, treeSize int64) []*Statement {
	statements := make([]*Statement, len(parsed))
	for i, raw := range parsed {
		statements[i] = &Statement{Source: sql, tree: raw.Stmt, end: len(sql), index: i, lists: lists}
		if raw.StmtLen > 0 {
			statements[i].end = int(raw.StmtLocation + raw.StmtLen)
		}
		statements[i].textSize = int64(statements[i].end - int(raw.StmtLocation))
		statements[i].treeSize = treeSize * statements[i].textSize / int64(len(sql))
	}
	return statements
}

// inner returns a statement that is a part of s, as the query of a PREPARE is.
func (s Statement) inner(tree *pg.Node) *Statement {
	s.tree, s.paramTypes = tree, nil
	return &s
}

// Size returns the bytes that the statement's text and its parse tree take.
func (s *Statement) Size() (text, tree int64) { return s.textSize, s.treeSize }

// WithoutTree returns a statement that has only its Source, and that Restored can find there again.
func (s *Statement) WithoutTree() *Statement {
	return &Statement{Source: s.Source, textSize: s.textSize, index: s.index}
}

// Restored returns the query that WithoutTree was called on, given all the statements of its Source.
func Restored(s *Statement, all []*Statement) (*Statement, error) {
	found := all[s.index]
	utility, err := found.Utility()
	if prepare, is := utility.(Prepare); is {
		return prepare.Query, err
	}
	return found, err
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

func parseError(sql string, err error) *pgerr.Error {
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
		result.Offset = 1
		for range failure.Cursorpos - 1 { // The parser counts characters, and Offset counts bytes.
			_, size := utf8.DecodeRuneInString(sql[result.Offset-1:])
			result.Offset += size
		}
		if WithoutPassword(sql) != sql { // The message may be logged.
			result.Message, _, _ = strings.Cut(result.Message, " at or near ")
		}
	}
	return result
}

// UndefinedParameter returns the error for the first parameter in the source, for use where none can be supplied.
// It is nil if there is no parameter.
func (s *Statement) UndefinedParameter() error {
	l := &lexer{text: s.Source}
	for t := l.next(); t.kind != endToken; t = l.next() {
		if t.kind == parameterToken {
			return pgerr.New(pgerr.UndefinedParameter, "there is no parameter %s", l.textOf(t)).At(int32(t.start))
		}
	}
	return nil
}
