package kinds

import (
	"strings"
	"testing"

	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

func TestOpenChoosesTheKind(t *testing.T) {
	for connection, wrapper := range map[string]string{
		"postgres://db/crm": "postgres_fdw", "host=db password=mysql:": "postgres_fdw",
		"mysql://db/shop": "mysql_fdw", "MariaDB://db/shop": "mysql_fdw", "sqlite:orders.db": "sqlite_fdw",
	} {
		opened, err := Open("s", connection, source.Options{Quota: pool.NewQuota(1)})
		if err != nil {
			t.Fatalf("%s: %v", connection, err)
		}
		if server, _ := opened.Address(); server.Wrapper != wrapper || IsPostgres(connection) != (wrapper == "postgres_fdw") {
			t.Errorf("%s: got %s, want %s", connection, server.Wrapper, wrapper)
		}
	}
}

func TestOpenReturnsNoSourceWithAnError(t *testing.T) {
	for connection, reason := range map[string]string{
		"oracle://db/crm": "not a kind of source", "mysql://db": "names no database", "sqlite:": "names no file",
	} {
		opened, err := Open("s", connection, source.Options{Quota: pool.NewQuota(1)})
		if opened != nil || err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, %v", connection, opened, err)
		}
	}
}
