package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pgsmj/internal/engine"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
)

// policyKey is a setting, --source-NAME, that --source-option can also give one source.
type policyKey struct {
	name, fallback, usage string
	set                   func(*engine.Policy, string) error
}

var policyKeys = []policyKey{
	{"connections", strconv.Itoa(engine.DefaultConnections), "the greatest `number` of connections to each source",
		into(parseConnections, func(p *engine.Policy) *int { return &p.Connections })},
	{"timeout", "0", "the longest `time` that a statement may read each source for; 0 sets no limit",
		into(parseDuration, func(p *engine.Policy) *time.Duration { return &p.Timeout })},
	{"rows", "0", "the greatest `number` of rows that a statement may read from each source; 0 sets no limit",
		func(p *engine.Policy, text string) error {
			rows, err := parseCount(text, 0)
			p.Rows = int64(rows)
			return err
		}},
	{"silence", "10s", "the `time` after which a silent source must answer a new connection, within as long again; 0 never asks",
		into(parseDuration, func(p *engine.Policy) *time.Duration { return &p.Silence })},
	{"sealed", "off", "never send a source the values of another (`on` or off)",
		into(parseSwitch, func(p *engine.Policy) *bool { return &p.Sealed })},
	{"computes", "off", "let a source compute functions on the values of statements that do not name it (`on` or off)",
		into(parseSwitch, func(p *engine.Policy) *bool { return &p.Computes })},
	{"mapped-only", "off", "keep a source from users who have no --user-mapping for it (`on` or off)",
		into(parseSwitch, func(p *engine.Policy) *bool { return &p.MappedOnly })},
	{"misfits", "error", "what a MySQL or SQLite value that does not fit its column's type gives: `error` or null",
		func(p *engine.Policy, text string) error {
			at, err := parseChoice(text, "error", "null")
			p.NullMisfits = at == 1
			return err
		}},
}

func policySettings() (all []setting) {
	for _, key := range policyKeys {
		all = append(all, setting{
			name: "source-" + key.name, fallback: key.fallback, usage: key.usage, isSwitch: key.fallback == "off",
			set: func(c *config, text string) error { return key.set(&c.engine.Policy, text) },
		})
	}
	return all
}

func (c *config) setSourceOption(text string) error {
	name, value, _ := strings.Cut(text, "=")
	source, keyName, found := strings.Cut(strings.TrimSpace(name), ".")
	if !found {
		return fmt.Errorf("%q is not a source, an option and a value, such as crm.rows=1000", text)
	}
	if err := c.checkSourceName(source); err != nil {
		return err
	}
	var names []string
	for _, key := range policyKeys {
		names = append(names, key.name)
	}
	at, err := parseChoice(keyName, names...)
	if err != nil {
		return err
	}
	policy := c.engine.PolicyOf(source)
	err = policyKeys[at].set(&policy, strings.TrimSpace(value))
	put(&c.engine.Policies, source, policy)
	return err
}

func (c *config) addColumnType(text string) error {
	name, added, err := source.ParseColumnType(text)
	if err != nil {
		return err
	}
	if err := c.checkSourceName(name); err != nil {
		return err
	}
	if s := c.source(name); s != nil && kinds.IsPostgres(s.URL) {
		return fmt.Errorf("source %q is PostgreSQL, whose columns keep their types; cast the column in a view", name)
	}
	policy := c.engine.PolicyOf(name)
	if slices.ContainsFunc(policy.ColumnTypes, func(t source.ColumnType) bool { return t.Table == added.Table && t.Column == added.Column }) {
		return fmt.Errorf("%s is given a type twice", source.ColumnPath(name, added.Table, added.Column))
	}
	policy.ColumnTypes = append(policy.ColumnTypes, added)
	put(&c.engine.Policies, name, policy)
	return nil
}

func (c *config) checkSourceName(name string) error {
	if c.source(name) == nil && c.engine.DataDir == "" { // With one, it may be a server made in SQL.
		return fmt.Errorf("there is no source called %q", name)
	}
	return nil
}

func (c *config) source(name string) *engine.Source {
	if at := slices.IndexFunc(c.engine.Sources, func(s engine.Source) bool { return s.Name == name }); at >= 0 {
		return &c.engine.Sources[at]
	}
	return nil
}

func (c *config) allowFunction(text string) error {
	sourceName, name, _ := strings.Cut(text, ".")
	source := c.source(sourceName)
	if source == nil || name == "" || strings.ContainsAny(name, ".(") {
		return fmt.Errorf("%q is not a source's name and a function's, such as crm.full_name", text)
	}
	source.AllowedFunctions = append(source.AllowedFunctions, name)
	return nil
}

func put[T any](m *map[string]T, key string, value T) {
	if *m == nil {
		*m = map[string]T{}
	}
	(*m)[key] = value
}
