package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/catalog"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/source"
)

const oldestVersion = 120000

const checkSQL = inCatalog + `
WITH tables AS (
    SELECT relkind, reltuples, has_schema_privilege(n.oid, 'usage') AND has_any_column_privilege(c.oid, 'select') AS readable
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema')
SELECT current_setting('server_version_num'), current_setting('server_version'), current_user, rolsuper, pg_is_in_recovery(),
    least(nullif(rolconnlimit, -1), current_setting('max_connections')::int),
    (SELECT count(*) FROM tables), (SELECT count(*) FROM tables WHERE readable),
    (SELECT count(*) FROM tables WHERE readable AND relkind = 'r' AND reltuples < 0), current_setting('hot_standby_feedback')
FROM pg_roles WHERE rolname = current_user`

// Check implements source.Database.
func (s *Source) Check(ctx context.Context, connections int) (findings []source.Finding) {
	err := s.pool.Borrow(ctx, func(c *conn) error {
		got, err := c.exchange(ctx, checkSQL)
		if err == nil {
			findings = append(checkServer(got.rows[0], connections), checkTransport(c.Conn())...)
		}
		return err
	})
	if err != nil {
		return []source.Finding{source.Fail(remedyFor(err), "%v", s.translate(ctx, err))}
	}
	return append(findings, s.checkCollations(ctx)...)
}

// checkCollations names the collations of the source's columns whose order this host cannot reproduce.
func (s *Source) checkCollations(ctx context.Context) (findings []source.Finding) {
	description, err := s.Describe(ctx, catalog.NewRegistry(), nil)
	if err != nil {
		return []source.Finding{source.Fail("", "its catalog cannot be read: %v", err)}
	}
	checked := map[*collate.Collation]bool{nil: true}
	for _, c := range columnCollations(description) {
		if checked[c] {
			continue
		}
		checked[c] = true
		if _, err := c.Collator(); err != nil {
			refusal := pgerr.From(err)
			findings = append(findings, source.Warn(refusal.Detail+" "+refusal.Hint,
				"this host cannot sort text under the collation %q, so the source must, which is slower", c.Name))
		}
	}
	return findings
}

// columnCollations returns the collations of a description's columns, with repeats, and with nil for those that have none.
func columnCollations(description *catalog.Description) (collations []*collate.Collation) {
	if d := detailsOf(description); d != nil {
		return lists.Map(d.info.UsedCollations, func(oid value.OID) *collate.Collation { return d.collations[oid] })
	}
	for _, table := range description.Tables {
		for _, a := range table.Attributes {
			collations = append(collations, a.Collation)
		}
	}
	return collations
}

func checkServer(row []string, connections int) []source.Finding {
	number := func(at int) int {
		n, _ := strconv.Atoi(row[at]) // The server has written a number.
		return n
	}
	version, release, role, superuser, standby := number(0), row[1], row[2], row[3] == "t", row[4] == "t"
	allowed, tables, readable, unanalyzed, feedback := number(5), number(6), number(7), number(8), row[9] == "on"
	findings := []source.Finding{source.Fine("PostgreSQL %s; role %s can read %d of its %d tables and views", release, role, readable, tables)}
	for _, c := range []struct {
		holds bool
		source.Finding
	}{
		{version < oldestVersion, source.Fail("Upgrade it.", "pgsmj needs PostgreSQL 12 or later")},
		{version < tidRangeVersion, source.Warn("", "before PostgreSQL 14, each table is read over one connection")},
		{readable == 0 && tables > 0, source.Warn("GRANT USAGE on the schemas, and SELECT on the tables.", "the role can read nothing")},
		{superuser, source.Warn("Make a role that has only SELECT.", "the role is a superuser, so no grant or row security limits it")},
		{allowed < connections, source.Warn("Lower --source-connections.", "it allows %d connections, and pgsmj may want %d", allowed, connections)},
		{unanalyzed > 0, source.Warn("Run ANALYZE, for better plans.", "%d tables have no statistics", unanalyzed)},
		{standby && !feedback, source.Warn("Turn on hot_standby_feedback, or raise max_standby_streaming_delay.",
			"it is a standby, and may cancel long reads")},
	} {
		if c.holds {
			findings = append(findings, c.Finding)
		}
	}
	return findings
}

func checkTransport(socket net.Conn) []source.Finding {
	address, isTCP := socket.RemoteAddr().(*net.TCPAddr)
	secure, isTLS := socket.(*tls.Conn)
	switch {
	case !isTCP || address.IP.IsLoopback():
		return nil
	case !isTLS:
		return []source.Finding{source.Warn(source.VerifyRemedy, "the connection is not encrypted")}
	case len(secure.ConnectionState().VerifiedChains) == 0:
		return []source.Finding{source.Warn(source.VerifyRemedy, "the connection is encrypted, but the server's name is not verified")}
	}
	return nil
}

func remedyFor(err error) string {
	remote, answered := errors.AsType[*pgconn.PgError](err)
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case distrusted:
		return "Point sslrootcert at the server's CA, and use a host name that its certificate has."
	case !answered:
		return "Check the host, the port and sslmode, and that the server is running and can be reached from here."
	case remote.Code == noSuchDatabase:
		return "Check the database's name."
	case remote.Code == "42704" || remote.Code == "22023":
		return "Take that key out of the connection string, or correct it. A key that libpq does not know is sent as a setting."
	case remote.Code == "28P01":
		return "Check the role's name and password."
	case remote.Code == "28000":
		return "Check that the role exists and may log in, and that pg_hba.conf admits this host."
	}
	return ""
}
