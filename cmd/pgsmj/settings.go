package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/spillstore"
	"pgsmj/wire"
)

// minBudget leaves a join's buffers some room beside the spill store's own 5MB.
const minBudget = 16 << 20

// settings are applied in this order, and some are checked against those before them.
var settings = slices.Concat([]setting{
	{name: "source", repeatable: true, secret: true, set: (*config).addSource,
		usage: "a database to read, as `name=URL` (postgres://, mysql:// or sqlite:) or name='key=value ...'; repeat it for each"},
	{name: "data-dir", set: into(parsePath, func(c *config) *string { return &c.engine.DataDir }),
		usage: "the `folder` that keeps materialized views, and the views and servers made in SQL (default: none)"},
}, policySettings(), []setting{
	{name: "source-option", repeatable: true, set: (*config).setSourceOption,
		usage: "one source's own value for a --source-* flag, as `crm.rows=1000`; repeat it for each"},
	{name: "shards", repeatable: true, set: (*config).addShards,
		usage: "a schema whose tables are the unions of those in the schemas that match, as `name=pattern,...`; repeat it for each"},
	{name: "column-type", repeatable: true, set: (*config).addColumnType,
		usage: "the type to read a MySQL or SQLite column as, as `app.devices.seen=text`; repeat it for each"},
	{name: "allow-function", repeatable: true, set: (*config).allowFunction,
		usage: "a source's STABLE function that queries may call, as `source.name`; repeat it for each"},
	{name: "default-collation", set: into(func(text string) (string, error) { return text, nil }, func(c *config) *string { return &c.engine.DefaultCollation }),
		usage: "the `name` of the collation or locale for text that has no other (default: the first PostgreSQL source's, or pg_c_utf8)"},

	{name: "user", repeatable: true, secret: true, set: (*config).addUser,
		usage: "a user who may log in, as `name=verifier` from pgsmj passwd; repeat it for each"},
	{name: "admin", repeatable: true, set: (*config).addAdmin,
		usage: "a `user` who may manage servers and see others' queries; repeat it for each"},
	{name: "user-mapping", repeatable: true, secret: true, set: (*config).addMapping,
		usage: "who a user is at a source, as `source.user=role`; repeat it for each"},
	{name: "allow-anonymous", fallback: "off", isSwitch: true, set: into(parseSwitch, func(c *config) *bool { return &c.allowAnonymous }),
		usage: "listen beyond loopback with no users, so that anyone who can connect reads the sources (`on` or off)"},
	{name: "listen", fallback: "127.0.0.1:6543", set: (*config).setListen,
		usage: "the `address` to accept clients on"},
	{name: "tls-cert", set: into(parsePath, func(c *config) *string { return &c.tlsCert }),
		usage: "a PEM `file` of the certificate to show clients, and its chain"},
	{name: "tls-key", set: into(parsePath, func(c *config) *string { return &c.tlsKey }),
		usage: "a PEM `file` of its key"},
	{name: "tls-required", fallback: "remote", set: (*config).setTLSRequired,
		usage: "the `clients` that must use TLS, given a certificate: remote, all or none"},

	{name: "memory", fallback: "512MB", set: (*config).setMemory,
		usage: "the `size` of the memory budget that all queries share"},
	// Each user gets a folder, since one that another user made would not be writable.
	{name: "spill-dir", fallback: filepath.Join(os.TempDir(), fmt.Sprint("pgsmj-", os.Getuid())),
		set:   into(parsePath, func(c *config) *string { return &c.engine.SpillDir }),
		usage: "the `folder` for what does not fit in memory"},
	{name: "spill-limit", fallback: "0", set: into(parseSize, func(c *config) *int64 { return &c.engine.SpillLimit }),
		usage: "the greatest `size` that all queries together may spill; 0 sets no limit"},
	{name: "spill-reserve", fallback: "256MB", set: (*config).setSpillReserve,
		usage: "the `size` to leave free on the disks of the spill and data folders"},
	{name: "queue-timeout", fallback: "10min", set: into(parseDuration, func(c *config) *time.Duration { return &c.engine.QueueTimeout }),
		usage: "the longest `time` that a query waits for a connection, or for memory; 0 sets no limit"},
	{name: "max-connections", fallback: "2000", set: into(parseConnections, func(c *config) *int { return &c.wire.Connections }),
		usage: "the greatest `number` of clients"},
	{name: "max-message-size", fallback: "64MB", set: (*config).setMessageSize,
		usage: "the greatest `size` of a client's message"},
	{name: "max-statement-size", fallback: "16MB", set: into(parseMessageSize, func(c *config) *int64 { return &c.engine.StatementSize }),
		usage: "the greatest `size` of a statement's text"},
	{name: "login-timeout", fallback: "1min", set: (*config).setLoginTimeout,
		usage: "the `time` that a client has to log in"},
	{name: "idle-timeout", fallback: "30min", set: into(parseDuration, func(c *config) *time.Duration { return &c.engine.IdleTimeout }),
		usage: "the `time` that a client may idle or stall while it holds a source's snapshot, or memory; 0 sets no limit"},
	{name: "drain-timeout", fallback: "30s", set: into(parseDuration, func(c *config) *time.Duration { return &c.wire.DrainTimeout }),
		usage: "the `time` that SIGTERM gives statements and transactions to end"},

	{name: "http-listen", set: (*config).setHTTPListen,
		usage: "an `address` for /metrics, /healthz and /readyz (default: none)"},
	{name: "log-level", fallback: "info", set: (*config).setLogLevel,
		usage: "the least `level` to log: debug, info, warn or error"},
	{name: "log-format", fallback: "text", set: (*config).setLogFormat,
		usage: "the log's `format`: text or json"},
	{name: "audit", fallback: "off", isSwitch: true, set: into(parseSwitch, func(c *config) *bool { return &c.engine.Audit }),
		usage: "log every statement (`on` or off)"},
})

// into returns a setter that parses a value into a field.
func into[In, T any](parse func(string) (T, error), field func(*In) *T) func(*In, string) error {
	return func(in *In, text string) (err error) {
		*field(in), err = parse(text)
		return err
	}
}

func (c *config) setListen(text string) error {
	address, loopback, err := parseAddress(text)
	if err == nil && !loopback && c.engine.IsOpen() && !c.allowAnonymous {
		return fmt.Errorf("%q is not a loopback address, and with no --user there is no authentication; "+
			"add users (see pgsmj passwd), or say --allow-anonymous", text)
	}
	c.listen = address
	return err
}

func (c *config) setHTTPListen(text string) (err error) {
	c.httpListen, _, err = parseAddress(text)
	return err
}

func (c *config) setTLSRequired(text string) error {
	at, err := parseChoice(text, "remote", "all", "none")
	c.wire.RequireTLS = []wire.TLSPolicy{wire.TLSForRemote, wire.TLSForAll, wire.TLSForNone}[at]
	if c.wire.RequireTLS == wire.TLSForAll && c.tlsCert == "" {
		return fmt.Errorf("%s needs --tls-cert and --tls-key", text)
	}
	return err
}

func (c *config) setMemory(text string) (err error) {
	c.engine.Memory, err = parseSize(text)
	if err == nil && c.engine.Memory < minBudget {
		return fmt.Errorf("%s is too little: the least budget is %dMB", text, minBudget>>20)
	}
	return err
}

func (c *config) setSpillReserve(text string) (err error) {
	c.engine.SpillReserve, err = parseSize(text)
	if err == nil && c.engine.SpillReserve < spillstore.LeastReserve {
		return fmt.Errorf("%s is too little: the least is %dMB", text, spillstore.LeastReserve>>20)
	}
	return err
}

// parseMessageSize keeps within what the protocol can frame.
func parseMessageSize(text string) (int64, error) { return parseBytes(text, memory.KB, 1<<30) }

func (c *config) setMessageSize(text string) error {
	size, err := parseMessageSize(text)
	c.wire.MessageSize = int(size)
	return err
}

func (c *config) setLoginTimeout(text string) (err error) {
	c.wire.LoginTimeout, err = parseDuration(text)
	if err == nil && c.wire.LoginTimeout == 0 {
		return fmt.Errorf("%s would let nobody in", text)
	}
	return err
}

func (c *config) setLogLevel(text string) error {
	if c.logLevel.UnmarshalText([]byte(text)) != nil {
		return fmt.Errorf("%q is not debug, info, warn or error", text)
	}
	return nil
}

func (c *config) setLogFormat(text string) error {
	at, err := parseChoice(text, "text", "json")
	c.logJSON = at == 1
	return err
}
