package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"pgsmj/internal/engine"
	"pgsmj/internal/server/monitor"
	"pgsmj/wire"
)

// httpTimeout bounds each part of a monitoring request.
const httpTimeout = 30 * time.Second

func newServeCommand(environ []string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the sources as one read-only PostgreSQL database",
		Long: "Serve the sources as one read-only PostgreSQL database, in which each is a schema.\n\n" +
			"Every flag is also a variable (--spill-dir is PGSMJ_SPILL_DIR) and a key in the config file (spill-dir).\n" +
			"A flag overrides a variable, and a variable the file. Further sources go in PGSMJ_SOURCE_2 and so on.\n" +
			"SIGHUP reads the config file and the certificate again, and SIGTERM drains.",
		Example: "  pgsmj serve --source crm=postgres://localhost/crm --source 'billing=host=db2 dbname=billing'",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			s := &service{load: func() (*config, error) { return loadConfig(cmd.Flags(), environ) }}
			s.config, err = s.load()
			if err != nil {
				return err
			}
			s.level.Set(s.config.logLevel)
			s.log = newLogger(cmd.ErrOrStderr(), &s.level, s.config.logJSON)
			return unlessStopped(cmd.Context(), s.run(cmd.Context()))
		},
	}
	declareFlags(cmd.Flags())
	return cmd
}

func newLogger(out io.Writer, level slog.Leveler, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.LevelKey && a.Value.Any() == wire.AuditLevel {
			return slog.String(a.Key, "AUDIT")
		}
		return a
	}}
	if asJSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

// service is a running pgsmj.
type service struct {
	load   func() (*config, error)
	config *config // as it was at the start
	level  slog.LevelVar
	log    *slog.Logger
	engine *engine.Engine
	server *wire.Server
}

// run serves until ctx ends. It listens only once the sources are read, so an open port means that it is ready.
func (s *service) run(ctx context.Context) (err error) {
	c := s.config
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	limitMemory(c.engine.Memory)
	observer := monitor.New(version())
	if c.httpListen != "" {
		stop, err := s.serveHTTP(ctx, observer)
		if err != nil {
			return err
		}
		defer stop()
	}
	c.engine.Log = s.log
	s.engine, err = engine.New(ctx, c.engine)
	if err != nil {
		return err
	}
	defer s.engine.Close()

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	s.server = wire.NewServer(s.engine, s.log, c.wire)
	s.server.Observer = observer
	observer.Serving(s.engine)
	s.log.Info("listening", "address", listener.Addr().String(), "version", version(), "sources", len(c.engine.Sources),
		"users", len(c.engine.Users), "tls", c.wire.Certificate != nil,
		"memory_mb", c.engine.Memory>>20, "spill_dir", c.engine.SpillDir, "data_dir", c.engine.DataDir)

	ctx, stop := context.WithCancel(ctx)
	var signalling sync.WaitGroup
	var overdue *time.Timer
	signalling.Go(func() {
		s.reloadOn(ctx, hangups)
		observer.Draining()
		s.log.Info("draining")
		overdue = time.AfterFunc(s.config.wire.DrainTimeout+stopPatience, s.abandon)
	})
	err = s.server.Serve(ctx, listener)
	stop()
	signalling.Wait()
	overdue.Stop()
	s.log.Info("stopped")
	return err
}

// stopPatience is how long statements have to end, once they have been told to.
const stopPatience = 5 * time.Second

// abandon ends the process under a statement that does not stop. The next start removes what that has spilled.
func (s *service) abandon() {
	s.log.Warn("stopped, although a statement is still running")
	os.Exit(0)
}

func (s *service) serveHTTP(ctx context.Context, handler http.Handler) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.config.httpListen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http-listen", err)
	}
	server := &http.Server{
		Handler: handler, ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(listener) }() // It returns when it is closed.
	s.log.Info("monitoring", "address", listener.Addr().String())
	return func() { _ = server.Close() }, nil
}

// unlessStopped drops the error of work that a signal interrupted.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // stopping on request is not a failure
	}
	return err
}
