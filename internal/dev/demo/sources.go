package demo

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"pgsmj/internal/dev/pgcluster"
	"pgsmj/internal/engine"
)

//go:embed postgres sqlite
var scripts embed.FS

// maker makes a database from a script, and returns its URL.
type maker func(ctx context.Context, name, script string) (url string, err error)

// createSources makes the databases: in a throwaway PostgreSQL server, which stop removes, or else as SQLite files in dir.
func createSources(ctx context.Context, out io.Writer, dir string, options Options) (sources []engine.Source, stop func() error, err error) {
	kind, create, stop := "sqlite", inFiles(dir), func() error { return nil }
	if !options.SQLite {
		switch cluster, err := pgcluster.Start(ctx); {
		case errors.Is(err, pgcluster.ErrNotInstalled):
			fmt.Fprintln(out, "No PostgreSQL server is installed, so the sources are SQLite files.")
		case err != nil:
			return nil, stop, err
		default:
			fmt.Fprintln(out, "Started a throwaway PostgreSQL server.")
			kind, create, stop = "postgres", inCluster(cluster), cluster.Stop
		}
	}
	customers := cmp.Or(options.customers, 300_000)
	sizes := strings.NewReplacer(":customers", strconv.Itoa(customers), ":invoices", strconv.Itoa(5*customers))
	fmt.Fprintln(out, sizes.Replace("Filling two databases: crm with :customers customers, and billing with :invoices invoices."))
	for _, name := range []string{"crm", "billing"} {
		script, _ := scripts.ReadFile(kind + "/" + name + ".sql") // It is embedded.
		url, err := create(ctx, name, sizes.Replace(string(script)))
		if err != nil {
			return nil, stop, fmt.Errorf("filling %s: %w", name, err)
		}
		sources = append(sources, engine.Source{Name: name, URL: url})
	}
	return sources, stop, nil
}

func inCluster(cluster *pgcluster.Cluster) maker {
	return func(ctx context.Context, name, script string) (string, error) {
		if err := cluster.CreateDatabase(ctx, name); err != nil {
			return "", err
		}
		return cluster.URL(name), cluster.Exec(ctx, name, script)
	}
}

func inFiles(dir string) maker {
	return func(ctx context.Context, name, script string) (string, error) {
		file := filepath.Join(dir, name+".db")
		db, err := sql.Open("sqlite3", file) // The engine's own driver has registered itself.
		if err != nil {
			return "", err
		}
		_, err = db.ExecContext(ctx, "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;"+script)
		return "sqlite:" + file, errors.Join(err, db.Close())
	}
}
