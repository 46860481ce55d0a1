package sqlite

// An application may give a column a collation of its own, as Android does with LOCALIZED. pgsmj's statements compare bytes and do not
// need it, but SQLite refuses to open some views and tables without it. So each gets a stand-in. If that is ever asked to compare two
// values, the result may not be the application's, and the statement fails. The exception is a view's ORDER BY, which promises no
// order to the query around it.

import (
	"context"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source/adapter"
)

// standIns is the collations of one transaction that only the application has.
type standIns struct {
	names []string
	used  string // the last that compared
}

// register adds one for each collation that the schema names.
func (s *standIns) register(db *sqlite3.SQLiteConn) error {
	rows, err := db.Query("SELECT sql FROM sqlite_schema WHERE sql LIKE '%COLLATE%'", nil)
	if err != nil {
		return err
	}
	definitions, err := adapter.ReadTexts(rows)
	if err != nil {
		return err
	}
	for _, definition := range definitions {
		for _, found := range collateClause.FindAllStringSubmatch(definition[0], -1) {
			name, _ := scanToken(found[1])
			s.add(name.text)
		}
	}
	for _, name := range s.names {
		compare := func(a, b string) int {
			s.used = name
			return strings.Compare(a, b)
		}
		if err := db.RegisterCollation(name, compare); err != nil {
			return err
		}
	}
	return nil
}

var collateClause = regexp.MustCompile(`(?i)\bCOLLATE\b\s*("[^"]+"|'[^']+'|\x60[^\x60]+\x60|\[[^\]]+\]|\w+)`)

func (s *standIns) add(name string) {
	name = strings.ToUpper(name)
	if !slices.Contains(s.names, name) && !slices.Contains([]string{"BINARY", "NOCASE", "RTRIM"}, name) {
		s.names = append(s.names, name)
	}
}

// onlySorts reports whether reading a table uses the stand-ins for nothing but the order of its rows.
func (c *conn) onlySorts(ctx context.Context, table string) (bool, error) {
	program, err := adapter.Texts(ctx, c, "EXPLAIN SELECT * FROM "+adapter.QuoteName(table))
	dependsOnOrder := func(instruction []string) bool {
		opcode, operand := instruction[1], strings.ToUpper(instruction[5])
		isNamed := func(name string) bool { return strings.Contains(operand, name) }
		return strings.HasPrefix(opcode, "Agg") || opcode == "DecrJumpZero" || // The second is a LIMIT.
			opcode != "SorterOpen" && slices.ContainsFunc(c.transaction.standIns.names, isNamed)
	}
	return !slices.ContainsFunc(program, dependsOnOrder), err
}

// watchedRows fails once a stand-in has been used.
type watchedRows struct {
	driver.Rows
	standIns *standIns
	table    string
}

func (r watchedRows) Next(values []driver.Value) error {
	err := r.Rows.Next(values)
	if r.standIns.used == "" {
		return err
	}
	return &adapter.ReportedError{
		Code:    pgerr.FeatureNotSupported,
		Message: fmt.Sprintf("%q compares text under the collation %s, which only the file's application has", r.table, r.standIns.used),
		Hint:    "Read its tables, and define the view in pgsmj.",
	}
}
