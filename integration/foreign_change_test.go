package integration

import (
	"context"
	"errors"
	"flag"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
)

var foreignReads = flag.Int64("foreign-reads", 200, "how many right answers each soak of MySQL or SQLite waits for")

// soak runs a query from several clients while change is called over and over, and until it has been a few times. Each answer
// must be the wanted value, or 40001.
func soak(t *testing.T, p *proxy, queries []string, want string, change func(round int)) {
	t.Helper()
	var right, refused, rounds atomic.Int64
	var readers sync.WaitGroup
	isOver := func() bool { return t.Failed() || right.Load() >= *foreignReads && rounds.Load() >= 10 }
	for _, query := range queries {
		conn := p.connect(t)
		readers.Go(func() {
			defer conn.Close(t.Context()) // A transaction that is left open would hold up the change.
			for !isOver() {
				got, err := lastValue(t.Context(), conn, query)
				failure, _ := errors.AsType[*pgconn.PgError](err)
				switch {
				case failure != nil && failure.Code == string(pgerr.SerializationFailure):
					refused.Add(1)
					_ = conn.Exec(t.Context(), "ROLLBACK").Close() // The next query fails if this has.
				case err != nil || got != want:
					t.Errorf("%s: got %q, %v; want %s", query, got, err, want)
				default:
					right.Add(1)
				}
			}
		})
	}
	defer readers.Wait()
	for !isOver() {
		round := int(rounds.Add(1))
		change(round)
		time.Sleep(time.Duration(round%8) * 10 * time.Millisecond) // This lets some reads begin, and fewer end.
	}
	t.Logf("%d changes; %d reads were right, and %d got 40001", rounds.Load(), right.Load(), refused.Load())
}

// lastValue returns the first value of a script's last result that has rows.
func lastValue(ctx context.Context, conn *pgconn.PgConn, script string) (value string, err error) {
	results, err := conn.Exec(ctx, script).ReadAll()
	for _, result := range results {
		if len(result.Rows) > 0 {
			value = string(result.Rows[0][0])
		}
	}
	return value, err
}
