package session

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"pgsmj/internal/sink"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
)

// recorded is a session whose output is kept as words.
type recorded struct {
	*Session
	Copier
	t       *testing.T
	words   []string
	stalled bool // the client has stopped reading
}

func record(t *testing.T) *recorded {
	t.Helper()
	e, err := engine.New(t.Context(), engine.Config{
		Memory: 64 << 20, SpillDir: t.TempDir(), Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	r := &recorded{t: t}
	r.Session, err = New(e, r, "ann", "shop", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func (r *recorded) Columns([]engine.Column, []bool) error { return nil }
func (r *recorded) Suspended()                            { r.words = append(r.words, "suspended") }
func (r *recorded) Flush(context.Context) error           { return nil }
func (r *recorded) Empty()                                { r.words = append(r.words, "empty") }
func (r *recorded) Complete(tag string)                   { r.words = append(r.words, tag) }
func (r *recorded) Notice(*pgerr.Error)                   { r.words = append(r.words, "notice") }
func (r *recorded) Warning(warning *pgerr.Error) {
	r.words = append(r.words, "warning "+string(warning.Code))
}

func (r *recorded) Rows(ctx context.Context, messages []byte) error {
	if r.stalled {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	for decoder := pgproto3.NewFrontend(strings.NewReader(string(messages)), nil); ; {
		message, err := decoder.Receive()
		if err != nil {
			return nil //nolint:nilerr // the end of the messages
		}
		r.words = append(r.words, string(message.(*pgproto3.DataRow).Values[0]))
	}
}

// expect checks the output since the last check, the error and the transaction's status.
func (r *recorded) expect(what string, err error, want string) {
	r.t.Helper()
	if err != nil {
		r.words = append(r.words, string(pgerr.From(err).Code))
		r.Fail()
	}
	if got := fmt.Sprintf("%s | %c", strings.Join(r.words, ", "), r.Status()); got != want {
		r.t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
	r.words = nil
}

func (r *recorded) query(sql, want string) {
	r.t.Helper()
	r.expect(sql, r.Query(r.t.Context(), sql), want)
}

func (r *recorded) execute(portal string, limit int, want string) {
	r.t.Helper()
	r.expect("execute "+portal, r.Execute(r.t.Context(), portal, limit), want)
}

// counter yields rows that count from 1, in chunks of the given sizes. It panics at a negative size.
type counter struct {
	sizes  []int
	last   int
	closed bool
}

func (c *counter) Next(context.Context) (sink.Chunk, error) {
	if len(c.sizes) == 0 {
		return sink.Chunk{}, nil
	}
	rows := make([][]string, c.sizes[0])
	for i := range rows {
		c.last++
		rows[i] = []string{strconv.Itoa(c.last)}
	}
	c.sizes = c.sizes[1:]
	return textRows(rows), nil
}

func (c *counter) Close() { c.closed = true }

func (r *recorded) open(name string, sizes ...int) *counter {
	rows := &counter{sizes: sizes}
	query := &statement{parsed: &bind.Statement{}, query: &engine.Prepared{}}
	r.portals[name] = &portal{statement: query, result: result{rows: rows}, level: len(r.tx.savepoints)}
	return rows
}

func TestSimpleQueryIsOneTransaction(t *testing.T) {
	r := record(t)
	r.query("set a.b = 1; commit; set a.b = 2; show nonesuch; set a.b = 3", "SET, warning 25P01, COMMIT, SET, 42704 | I")
	r.query("set local a.b = 4; show a.b", "SET, 4, SHOW | I")
	r.query("set local a.b = 5", "warning 25P01, SET | I")
	r.query("set a.b = 6; begin", "SET, BEGIN | T")
	r.query("rollback; show a.b", "ROLLBACK, 1, SHOW | I")
}

func TestFailedBlock(t *testing.T) {
	r := record(t)
	r.query("begin; set a.b = 1; savepoint s; set a.b = 2; create table t ()", "BEGIN, SET, SAVEPOINT, SET, 25006 | E")
	r.query("show a.b", "25P02 | E")
	r.query("-- ping", "empty | E")
	r.query("rollback to nonesuch", "3B001 | E")
	r.query("rollback to s; show a.b; release s; release s", "ROLLBACK, 1, SHOW, RELEASE, 3B001 | E")
	r.query("commit; show a.b", "ROLLBACK, , SHOW | I")
}

func TestChainKeepsModes(t *testing.T) {
	r := record(t)
	r.query("begin isolation level serializable; commit and chain; show transaction_isolation",
		"BEGIN, COMMIT, serializable, SHOW | T")
	r.query("end; show transaction_isolation; commit and chain", "COMMIT, read committed, SHOW, 25P01 | I")
}

func TestRowLimitsSplitChunks(t *testing.T) {
	r := record(t)
	r.query("begin", "BEGIN | T")
	rows := r.open("p", 3, 1, 7)
	r.execute("p", 2, "1, 2, suspended | T")
	r.execute("p", 4, "3, 4, 5, 6, suspended | T")
	r.execute("p", 5, "7, 8, 9, 10, 11, suspended | T")
	r.execute("p", 1, "SELECT 0 | T")
	if !rows.closed {
		t.Error("a finished portal still holds its query")
	}
}

func TestPortalsEndWithTheirSavepoint(t *testing.T) {
	r := record(t)
	r.query("begin; savepoint a", "BEGIN, SAVEPOINT | T")
	outer := r.open("outer", 5)
	r.query("release a; savepoint b", "RELEASE, SAVEPOINT | T")
	inner := r.open("inner", 5)
	r.query("nonsense", "42601 | E")
	if outer.closed || !inner.closed {
		t.Errorf("after an error: outer closed %t, inner closed %t", outer.closed, inner.closed)
	}
	r.query("rollback to b", "ROLLBACK | T")
	r.execute("outer", 1, "1, suspended | T")
	r.execute("inner", 1, "34000 | E")
	r.query("rollback", "ROLLBACK | I")
	if !outer.closed {
		t.Error("a portal outlived its transaction")
	}
}

func TestPanicEndsOneStatement(t *testing.T) {
	r := record(t)
	rows := r.open("p", 1, -1)
	err := r.Execute(t.Context(), "p", 0)
	r.expect("execute", err, "1, XX000 | I")
	if !rows.closed || pgerr.From(err).Stack == "" {
		t.Errorf("closed %t, stack %q", rows.closed, pgerr.From(err).Stack)
	}
	r.query("show server_version", "17.0, SHOW | I")
}

func TestTimeoutEndsAStatementThatNoOneReads(t *testing.T) {
	r := record(t)
	r.query("set statement_timeout = 1", "SET | I")
	rows := r.open("p", 1)
	r.stalled = true
	r.execute("p", 0, "57014 | I")
	if !rows.closed {
		t.Error("the query was not stopped")
	}
}
