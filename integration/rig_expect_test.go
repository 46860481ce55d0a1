package integration

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// expectRows fails unless a query returns the given rows, written as "1 one, 2 two".
func expectRows(t *testing.T, conn *pgconn.PgConn, sql, want string) {
	t.Helper()
	got := ask(t, conn, sql, false)
	if got.err != nil {
		t.Errorf("%.300s\ngot %s", sql, got.outcome())
	} else if rows := strings.ReplaceAll(strings.Join(got.rows, ", "), `"`, ""); rows != want {
		t.Errorf("%.300s\ngot %.300s\nwant %s", sql, rows, want)
	}
}

// expectError fails unless a query fails with the given SQLSTATE, and with each of the words somewhere in its error.
func expectError(t *testing.T, conn *pgconn.PgConn, sql string, code pgerr.Code, words ...string) {
	t.Helper()
	got := ask(t, conn, sql, false)
	if got.err == nil || got.err.Code != string(code) {
		t.Errorf("%.300s\ngot %s\nwant error %s", sql, got.outcome(), code)
		return
	}
	expectWords(t, got.err.Message+"\n"+got.err.Detail+"\n"+got.err.Hint, words...)
}

func expectWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

// expectSame fails unless pgsmj returns the reference's rows, in any order.
func expectSame(t *testing.T, conn, reference *pgconn.PgConn, sql string) {
	t.Helper()
	want := ask(t, reference, sql, false)
	if difference := ask(t, conn, sql, false).difference(want, false); difference != "" || want.err != nil {
		t.Errorf("%.300s\nthe reference gives %s\n%s", sql, want.outcome(), difference)
	}
}

// explained returns the text of an EXPLAIN.
func explained(t *testing.T, conn *pgconn.PgConn, sql string) string {
	t.Helper()
	var plan strings.Builder
	for _, row := range pgtest.Query(t, conn, sql) {
		plan.WriteString(row[0] + "\n")
	}
	return plan.String()
}

// eventually waits for something that another process or goroutine is about to do.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience / 4); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// expectFailure fails unless err is a server's, with the given SQLSTATE.
func expectFailure(t *testing.T, err error, code pgerr.Code) {
	t.Helper()
	if refused, is := errors.AsType[*pgconn.PgError](err); !is || refused.Code != string(code) {
		t.Errorf("got %v, want error %s", err, code)
	}
}
