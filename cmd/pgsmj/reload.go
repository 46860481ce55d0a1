package main

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
)

// reloadOn reloads at each signal, until ctx ends.
func (s *service) reloadOn(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if err := s.reload(ctx); err != nil {
			s.log.Error("could not reload, and so changed nothing", "error", err)
		}
	}
}

func (s *service) reload(ctx context.Context) error {
	next, err := s.load()
	if err != nil {
		return err
	}
	// The address that is in use counts, and not the one that the file has now.
	if _, loopback, _ := parseAddress(s.config.listen); !loopback && next.engine.IsOpen() && !next.allowAnonymous {
		return errors.New("it has no users, and pgsmj is listening beyond loopback")
	}
	if err := s.engine.Reload(ctx, next.engine); err != nil {
		return err
	}
	s.server.Reload(next.wire)
	s.level.Set(next.logLevel)
	if ignored := s.config.needsRestart(next); ignored != nil {
		s.log.Warn("some settings change only at a restart", "settings", ignored)
	}
	s.log.Info("reloaded", "sources", len(next.engine.Sources), "users", len(next.engine.Users))
	return nil
}

// needsRestart returns the settings that differ in next, and that a reload cannot change.
func (c *config) needsRestart(next *config) []string {
	same := map[string]bool{
		"listen": c.listen == next.listen, "http-listen": c.httpListen == next.httpListen, "log-format": c.logJSON == next.logJSON,
		"memory": c.engine.Memory == next.engine.Memory, "data-dir": c.engine.DataDir == next.engine.DataDir,
		"spill-dir": c.engine.SpillDir == next.engine.SpillDir, "spill-limit": c.engine.SpillLimit == next.engine.SpillLimit,
		"spill-reserve": c.engine.SpillReserve == next.engine.SpillReserve, "default-collation": c.engine.DefaultCollation == next.engine.DefaultCollation,
	}
	maps.DeleteFunc(same, func(_ string, isSame bool) bool { return isSame })
	return slices.Sorted(maps.Keys(same))
}
