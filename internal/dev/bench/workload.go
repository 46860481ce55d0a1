package main

import (
	"context"
	_ "embed"
	"fmt"
	"net/url"

	"pgsmj/internal/dev/pgcluster"
)

var (
	//go:embed shop.sql
	shopScript string
	//go:embed depot.sql
	depotScript string

	sources = []struct{ name, script string }{{"shop", shopScript}, {"depot", depotScript}}
)

// The databases besides the sources. In each, a source's tables are in the schema of its name, as in pgsmj.
const (
	wholeDatabase  = "whole"  // has copies of the tables
	bridgeDatabase = "bridge" // has foreign tables
)

// scan is some columns of a table.
type scan struct{ source, table, columns string }

type query struct {
	name, sql string
	// floor is what a plan must pull if it reads its inputs whole. A query that need not has none.
	floor []scan
}

var queries = []query{
	{
		"all rows", `SELECT b.handle, p.weight, p.sent FROM shop.buyers b JOIN depot.parcels p ON p.buyer = b.id`,
		[]scan{{"shop", "buyers", "id, handle"}, {"depot", "parcels", "buyer, weight, sent"}},
	},
	{
		"grouped", `SELECT b.country, avg(p.weight), max(p.sent) FROM shop.buyers b JOIN depot.parcels p ON p.buyer = b.id GROUP BY 1`,
		[]scan{{"shop", "buyers", "id, country"}, {"depot", "parcels", "buyer, weight, sent"}},
	},
	{
		"text key", `SELECT c.channel, count(*), min(b.since) FROM shop.buyers b LEFT JOIN depot.contacts c USING (handle) GROUP BY 1`,
		[]scan{{"shop", "buyers", "handle, since"}, {"depot", "contacts", "handle, channel"}},
	},
	{
		"full join", `SELECT * FROM shop.charges c FULL JOIN depot.settlements s USING (token) WHERE (c.total = s.total) IS NOT TRUE`,
		[]scan{{"shop", "charges", "token, total"}, {"depot", "settlements", "token, total"}},
	},
	{
		"not exists", `SELECT handle FROM shop.buyers b WHERE NOT EXISTS (SELECT FROM depot.parcels p WHERE p.buyer = b.id)`,
		[]scan{{"shop", "buyers", "id, handle"}, {"depot", "parcels", "buyer"}},
	},
	{
		"hot key", `SELECT s.gate, count(*) FROM shop.buyers b JOIN depot.scans s ON s.buyer = b.id AND s.gate <> b.country GROUP BY 1`,
		[]scan{{"shop", "buyers", "id, country"}, {"depot", "scans", "buyer, gate"}},
	},
	{
		"few keys", `SELECT b.handle, p.sent FROM shop.buyers b JOIN depot.parcels p ON p.buyer = b.id WHERE b.since = '2019-06-01'`, nil,
	},
	{
		"first rows", `SELECT b.id, b.handle FROM shop.buyers b JOIN depot.parcels p ON p.buyer = b.id ORDER BY b.id LIMIT 10`, nil,
	},
}

// bridgeScript mounts one source with the options that make postgres_fdw fastest at these joins.
const bridgeScript = `
	CREATE EXTENSION IF NOT EXISTS postgres_fdw;
	CREATE SERVER %[1]s FOREIGN DATA WRAPPER postgres_fdw
		OPTIONS (host '%[2]s', port '%[3]s', dbname '%[1]s', use_remote_estimate 'true', fetch_size '10000');
	CREATE USER MAPPING FOR CURRENT_USER SERVER %[1]s OPTIONS (user '%[4]s', password '%[5]s');
	CREATE SCHEMA %[1]s;
	IMPORT FOREIGN SCHEMA public FROM SERVER %[1]s INTO %[1]s`

// load makes all the databases.
func load(ctx context.Context, cluster *pgcluster.Cluster, scale float64) error {
	type step struct{ database, script string }
	var steps []step
	databases := []string{wholeDatabase, bridgeDatabase}
	for _, source := range sources {
		address, err := url.Parse(cluster.URL(source.name))
		if err != nil {
			return err
		}
		password, _ := address.User.Password()
		script := fmt.Sprintf("SET bench.scale = %g; %s", scale, source.script)
		databases, steps = append(databases, source.name), append(steps,
			step{source.name, script}, step{source.name, "VACUUM ANALYZE"},
			step{wholeDatabase, fmt.Sprintf("CREATE SCHEMA %[1]s; SET search_path = %[1]s; %[2]s", source.name, script)},
			step{bridgeDatabase, fmt.Sprintf(bridgeScript, source.name, address.Hostname(), address.Port(), address.User.Username(), password)})
	}
	for _, name := range databases {
		if err := cluster.CreateDatabase(ctx, name); err != nil {
			return err
		}
	}
	for _, s := range append(steps, step{wholeDatabase, "VACUUM ANALYZE"}, step{wholeDatabase, "CHECKPOINT"}) {
		if err := cluster.Exec(ctx, s.database, s.script); err != nil {
			return fmt.Errorf("filling %s: %w", s.database, err)
		}
	}
	return nil
}
