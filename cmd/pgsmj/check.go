package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"pgsmj/catalog/definition"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
	"pgsmj/internal/source/pool"
	"pgsmj/spillstore"
)

// renewalNotice is how long before a certificate expires that is worth a warning.
const renewalNotice = 30 * 24 * time.Hour

func newCheckCommand(environ []string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Test the configuration and each source, and say what to mend",
		Long: "Take serve's flags, variables and config file, log in to each source as each role, and say what to mend.\n" +
			"It exits with status 1 if it finds an error. It can run beside a server.",
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := loadConfig(cmd.Flags(), environ)
			if err != nil {
				return err
			}
			r := &report{out: cmd.OutOrStdout()}
			r.checkClients(c)
			r.checkFolders(c)
			r.checkSources(cmd.Context(), c)
			if r.failed {
				return errors.New("the check found errors")
			}
			return nil
		},
	}
	declareFlags(cmd.Flags())
	return cmd
}

type report struct {
	out    io.Writer
	failed bool
}

func (r *report) add(subject string, findings ...source.Finding) {
	for _, f := range findings {
		fmt.Fprintf(r.out, "%-8s %s: %s\n", f.Severity, subject, f.What)
		if f.Remedy != "" {
			fmt.Fprintf(r.out, "%-8s %s\n", "", f.Remedy)
		}
		r.failed = r.failed || f.Severity == source.Failure
	}
}

func (r *report) checkClients(c *config) {
	_, loopback, _ := parseAddress(c.listen)
	switch {
	case !c.engine.IsOpen():
		r.add("clients", source.Fine("%d users may log in at %s", len(c.engine.Users), c.listen))
	case loopback:
		r.add("clients", source.Fine("anyone on this machine may log in at %s", c.listen))
	default:
		r.add("clients", source.Warn("Add users: see pgsmj passwd.", "anyone who can reach %s may log in", c.listen))
	}
	const renew = "Renew it, and send pgsmj SIGHUP."
	switch certificate := c.wire.Certificate; {
	case certificate == nil && !loopback:
		r.add("clients", source.Warn("Give --tls-cert and --tls-key.", "their queries and rows cross the network unencrypted"))
	case certificate == nil:
	case time.Until(certificate.Leaf.NotAfter) < 0:
		r.add("certificate", source.Fail(renew, "it expired on %s", certificate.Leaf.NotAfter.Format(time.DateOnly)))
	case time.Until(certificate.Leaf.NotAfter) < renewalNotice:
		r.add("certificate", source.Warn(renew, "it expires on %s", certificate.Leaf.NotAfter.Format(time.DateOnly)))
	default:
		r.add("certificate", source.Fine("it is valid until %s", certificate.Leaf.NotAfter.Format(time.DateOnly)))
	}
}

func (r *report) checkFolders(c *config) {
	dir, err := spillstore.OpenDir(c.engine.SpillDir, 0)
	var room int64
	if err == nil {
		dir.Reserve = c.engine.SpillReserve
		room, err = dir.Room()
	}
	const remedy = "Point --spill-dir at a writable folder on a disk with room."
	switch {
	case err != nil:
		r.add("spill folder", source.Fail(remedy, "%v", err))
	case room < max(c.engine.Memory, c.engine.SpillLimit):
		r.add("spill folder", source.Warn(remedy, "%s has room for only %d MB", c.engine.SpillDir, max(0, room)>>20))
	default:
		r.add("spill folder", source.Fine("%s has room for %d MB", c.engine.SpillDir, room>>20))
	}
}

func (r *report) checkSources(ctx context.Context, c *config) {
	for _, s := range c.engine.Sources {
		check := func(subject string, role source.Role) {
			opened, err := kinds.Open(s.Name, s.URL, source.Options{Quota: pool.NewQuota(1), Role: role, ColumnTypes: c.engine.PolicyOf(s.Name).ColumnTypes})
			r.checkSource(ctx, c, subject, opened, err)
		}
		check("source "+s.Name, source.Role{})
		for _, user := range slices.Sorted(maps.Keys(s.Roles)) {
			check("source "+s.Name+", for "+user, s.Roles[user])
		}
	}
	if c.engine.DataDir == "" {
		return
	}
	set, err := definition.Read(c.engine.DataDir)
	if err != nil {
		r.add("data folder", source.Fail("", "%v", err))
		return
	}
	r.add("data folder", source.Fine("it holds %d servers and %d relations", len(set.Servers), len(set.Relations)))
	for _, name := range c.engine.StrayPolicies(set) {
		r.add("--source-option", source.Warn("Check the spelling, unless the server is yet to be made.", "no source or server is called %q", name))
	}
	for _, server := range set.SortedServers() {
		r.checkServer(ctx, c, server)
	}
}

func (r *report) checkServer(ctx context.Context, c *config, server *definition.Server) {
	check := func(subject string, settings map[string]string) {
		options := source.Options{Quota: pool.NewQuota(1), ColumnTypes: c.engine.PolicyOf(server.Name).ColumnTypes}
		options.Warn = func(err error) { r.add(subject, source.Fail("", "%v", err)) }
		opened, err := kinds.OpenServer(server.Name, server.Wrapper, settings, options)
		r.checkSource(ctx, c, subject, opened, err)
	}
	if server.Wrapper == definition.SQLiteWrapper { // It has no roles.
		settings, _ := server.Connection("", true) // With no users, anyone may read it.
		check("server "+server.Name, settings)
		return
	}
	for _, m := range server.Mappings {
		settings, _ := server.Connection(m.User, c.engine.IsOpen()) // The user has a mapping.
		check("server "+server.Name+", as "+cmp.Or(settings["username"], settings["user"]), settings)
	}
}

func (r *report) checkSource(ctx context.Context, c *config, subject string, opened source.Database, err error) {
	if err != nil {
		r.add(subject, source.Fail("", "%v", err))
		return
	}
	defer opened.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	r.add(subject, opened.Check(ctx, c.engine.PolicyOf(opened.Name()).Connections)...)
}
