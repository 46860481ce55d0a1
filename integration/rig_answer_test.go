package integration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// firstUserOID starts the OIDs that differ from server to server.
const firstUserOID = 16384

// answer is all that a client learns from one query, in a form that can be compared and printed.
type answer struct {
	columns []string
	rows    []string
	tag     string
	err     *pgconn.PgError
}

// ask runs a query: for text through the simple protocol, and for binary through the extended one.
func ask(t *testing.T, conn *pgconn.PgConn, sql string, binary bool) answer {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()

	var got answer
	var err error
	if binary {
		err = got.read(conn.ExecParams(ctx, sql, nil, nil, nil, []int16{pgtype.BinaryFormatCode}))
	} else {
		results := conn.Exec(ctx, sql)
		for results.NextResult() {
			_ = got.read(results.ResultReader()) // Close returns the same error
		}
		err = results.Close()
	}
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer{err: refused}
	} else if err != nil {
		t.Fatalf("%s\n%v", sql, err)
	}
	return got
}

func describeColumns(fields []pgconn.FieldDescription) (columns []string) {
	for _, field := range fields {
		typ := strconv.Itoa(int(field.DataTypeOID))
		if field.DataTypeOID >= firstUserOID {
			typ = "user-defined"
		}
		columns = append(columns, fmt.Sprintf("%s (type %s, size %d, typmod %d, format %d)",
			field.Name, typ, field.DataTypeSize, field.TypeModifier, field.Format))
	}
	return columns
}

func (a *answer) read(reader *pgconn.ResultReader) error {
	a.columns = append(a.columns, describeColumns(reader.FieldDescriptions())...)
	for reader.NextRow() {
		fields := make([]string, len(reader.Values()))
		for i, field := range reader.Values() {
			fields[i] = "NULL"
			if field != nil {
				fields[i] = strconv.Quote(string(field))
			}
		}
		a.rows = append(a.rows, strings.Join(fields, " "))
	}
	tag, err := reader.Close()
	a.tag = tag.String()
	return err
}

// difference describes how a departs from the right answer, or is empty. Error messages are free to differ.
func (a answer) difference(want answer, ordered bool) string {
	if a.err != nil || want.err != nil {
		if a.err != nil && want.err != nil && a.err.Code == want.err.Code && a.err.Position == want.err.Position {
			return ""
		}
		return fmt.Sprintf("got %s\nwant %s", a.outcome(), want.outcome())
	}
	if !slices.Equal(a.columns, want.columns) {
		return fmt.Sprintf("got columns%s\nwant%s", listed(a.columns), listed(want.columns))
	}
	if extra, missing := surplus(a.rows, want.rows), surplus(want.rows, a.rows); extra != nil || missing != nil {
		return fmt.Sprintf("got %d rows, want %d\nunexpected%s\nmissing%s",
			len(a.rows), len(want.rows), listed(extra), listed(missing))
	}
	for i := range a.rows {
		if ordered && a.rows[i] != want.rows[i] {
			return fmt.Sprintf("from row %d, got the order%s\nwant%s", i+1, listed(a.rows[i:]), listed(want.rows[i:]))
		}
	}
	if a.tag != want.tag {
		return fmt.Sprintf("got the tag %q, want %q", a.tag, want.tag)
	}
	return ""
}

func (a answer) outcome() string {
	if a.err == nil {
		return fmt.Sprintf("%d rows", len(a.rows))
	}
	return fmt.Sprintf("error %s at position %d: %s", a.err.Code, a.err.Position, a.err.Message)
}

// surplus returns the rows that others lacks, duplicates counted.
func surplus(rows, others []string) (extra []string) {
	unmatched := map[string]int{}
	for _, row := range others {
		unmatched[row]++
	}
	for _, row := range rows {
		unmatched[row]--
		if unmatched[row] < 0 {
			extra = append(extra, row)
		}
	}
	return extra
}

func listed(lines []string) string {
	const shown = 12
	var list strings.Builder
	for _, line := range lines[:min(len(lines), shown)] {
		fmt.Fprintf(&list, "\n\t%.400s", line)
	}
	if len(lines) > shown {
		fmt.Fprintf(&list, "\n\tand %d more", len(lines)-shown)
	}
	return list.String()
}

// The differential tests are only as good as this comparison.
func TestAnswerDifference(t *testing.T) {
	rows := func(rows ...string) answer { return answer{columns: []string{"k"}, rows: rows} }
	failure := func(code, message string, position int32) answer {
		return answer{err: &pgconn.PgError{Code: code, Message: message, Position: position}}
	}
	for name, c := range map[string]struct {
		got, want       answer
		ordered, differ bool
	}{
		"any order":     {got: rows("1", "2"), want: rows("2", "1")},
		"wrong order":   {got: rows("1", "2"), want: rows("2", "1"), ordered: true, differ: true},
		"duplicates":    {got: rows("1", "1", "2"), want: rows("1", "2", "2"), differ: true},
		"missing row":   {got: rows(), want: rows("1"), differ: true},
		"columns":       {got: answer{}, want: rows(), differ: true},
		"tag":           {got: answer{tag: "SELECT 1"}, want: answer{tag: "SELECT 0"}, differ: true},
		"no error":      {got: rows(), want: failure("22012", "", 0), differ: true},
		"other message": {got: failure("22012", "x", 0), want: failure("22012", "y", 0)},
		"other code":    {got: failure("22003", "", 0), want: failure("22012", "", 0), differ: true},
		"position":      {got: failure("42703", "", 8), want: failure("42703", "", 9), differ: true},
	} {
		if difference := c.got.difference(c.want, c.ordered); (difference != "") != c.differ {
			t.Errorf("%s: the difference is %q", name, difference)
		}
	}
}
