//go:build !serverless

package postgres

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

func TestServerAcceptsLibpqKeys(t *testing.T) {
	const keys = "&keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=1000" +
		"&gssencmode=disable&gsslib=gssapi&sslcompression=0&load_balance_hosts=disable&hostaddr=127.0.0.1" +
		"&options=-cwork_mem%3D5MB"
	url := pgtest.Cluster(t).URL("postgres") + keys
	for _, host := range []string{"127.0.0.1", "", "localhost"} {
		conn, err := pgconn.ConnectConfig(t.Context(), mustParse(t, strings.Replace(url, "@127.0.0.1", "@"+host, 1)))
		if err != nil {
			t.Fatalf("host %q: %v", host, err)
		}
		if got := pgtest.Query(t, conn, "SHOW work_mem")[0][0]; conn.Close(t.Context()) != nil || got != "5MB" {
			t.Errorf("host %q: work_mem is %s", host, got)
		}
	}
}
