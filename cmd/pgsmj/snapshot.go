package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pgsmj/internal/engine"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
	"pgsmj/internal/source/pool"
	"pgsmj/internal/source/postgres"
)

func newSnapshotCommand(environ []string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Hold one snapshot of each PostgreSQL source, for several servers to share",
		Long: "Take serve's flags, variables and config file, export a snapshot of each PostgreSQL source, and print the value for\n" +
			"pgsmj.snapshots with which any session of any server reads them. They last until this command is stopped.",
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := loadConfig(cmd.Flags(), environ)
			if err != nil {
				return err
			}
			return unlessStopped(cmd.Context(), holdSnapshots(cmd.Context(), c.engine.Sources, cmd.OutOrStdout(), cmd.ErrOrStderr()))
		},
	}
	declareFlags(cmd.Flags())
	return cmd
}

func holdSnapshots(ctx context.Context, sources []engine.Source, out, log io.Writer) error {
	var exporters []*postgres.Source
	for _, s := range sources {
		if !kinds.IsPostgres(s.URL) {
			fmt.Fprintf(log, "pgsmj: source %q is not PostgreSQL, so each statement takes its own snapshot of it\n", s.Name)
			continue
		}
		opened, err := postgres.New(s.Name, s.URL, source.Options{Quota: pool.NewQuota(1)})
		if err != nil {
			return err
		}
		defer opened.Close()
		exporters = append(exporters, opened)
	}
	if len(exporters) == 0 {
		return errors.New("there is no PostgreSQL source to take a snapshot of")
	}
	group, ctx := errgroup.WithContext(ctx)
	pairs, ready := make([]string, len(exporters)), make(chan struct{}, len(exporters))
	for i, s := range exporters {
		group.Go(func() error {
			return s.Export(ctx, func(name string) {
				pairs[i] = s.Name() + "=" + name
				ready <- struct{}{}
			})
		})
	}
	for range exporters {
		select {
		case <-ready:
		case <-ctx.Done():
			return group.Wait()
		}
	}
	fmt.Fprintln(out, strings.Join(pairs, ","))
	return group.Wait()
}
