package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"

	"github.com/spf13/cobra"

	"pgsmj/session/engine"
	"pgsmj/wire"
)

func newServeCommand(environ []string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the sources as one read-only PostgreSQL database",
		Long: "Serve the sources as one read-only PostgreSQL database, in which each is a schema.\n\n" +
			"Every flag is also a variable (--spill-dir is PGSMJ_SPILL_DIR) and a key in the config file (spill-dir).\n" +
			"A flag overrides a variable, and a variable the file. Further sources go in PGSMJ_SOURCE_2 and so on.",
		Example: "  pgsmj serve --source crm=postgres://localhost/crm --source 'billing=host=db2 dbname=billing'",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := loadConfig(cmd.Flags(), environ)
			if err != nil {
				return err
			}
			c.engine.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: c.logLevel}))
			return serve(cmd.Context(), c)
		},
	}
	declareFlags(cmd.Flags())
	return cmd
}

// serve runs until ctx ends. It listens only once the sources are read, so an open port means that it is ready.
func serve(ctx context.Context, c *config) error {
	limitMemory(c.engine.Memory)
	e, err := engine.New(ctx, c.engine)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer e.Close()

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.listen)
	if err != nil {
		return unlessStopped(ctx, fmt.Errorf("%w; choose another address with --listen", err))
	}
	log := c.engine.Log
	log.Info("listening", "address", listener.Addr().String(), "sources", len(c.engine.Sources),
		"memory_mb", c.engine.Memory>>20, "spill_dir", c.engine.SpillDir, "data_dir", c.engine.DataDir)
	if err := wire.NewServer(e, log).Serve(ctx, listener); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

// limitMemory has the collector keep the process near the budget. The eighth is room for garbage between collections,
// and the 32MB for what no query is charged with: the runtime, catalogs and connections.
func limitMemory(budget int64) { debug.SetMemoryLimit(budget + budget/8 + 32<<20) }

// unlessStopped drops the error of work that a signal interrupted.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // stopping on request is not a failure
	}
	return err
}
