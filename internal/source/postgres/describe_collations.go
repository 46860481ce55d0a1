package postgres

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// loadCollations registers the source's collations. Those that its columns have are probed now, and the others when a statement
// first names them.
func (l *loader) loadCollations(ctx context.Context) error {
	inUse := l.collationsInUse()
	l.probed = inUse
	for _, info := range l.info.Collations {
		own, name := l.newCollation(info), qualified(info.Schema, info.Name)
		if inUse[info.OID] && own.Reference != nil {
			// A collation that the source itself cannot load fails only the statements that use it.
			_, err := l.dialect.prober.fingerprint(ctx, name)
			if err != nil && (info.OID == defaultOID || ctx.Err() != nil) {
				return err
			}
		}
		var c *collate.Collation
		if info.OID == defaultOID {
			c = l.registry.OfferDefault(l.source.name, own)
			l.dialect.defaultCollation = own.Spec
			l.dialect.sharesDefault = own.Spec == c.Spec && l.dialect.sortsLike(name, c)
		} else {
			c = l.registry.Collation(own)
		}
		l.description.Collations = append(l.description.Collations, c)
		if inUse[info.OID] && info.OID != defaultOID && !l.dialect.sortsLike(name, c) {
			c = l.registry.Variant(c, own)
		}
		l.collations[info.OID] = c
		if l.dialect.collationNames[own.Spec] == "" || info.OID == defaultOID {
			l.dialect.collationNames[own.Spec] = name
		}
	}
	return nil
}

func (l *loader) collationsInUse() map[value.OID]bool {
	inUse := map[value.OID]bool{defaultOID: true}
	for _, oid := range l.info.UsedCollations {
		inUse[oid] = true
	}
	for _, table := range l.info.Tables {
		for _, column := range table.Columns {
			inUse[column.Collation] = true
		}
	}
	for _, t := range l.info.Types {
		for _, field := range t.Fields {
			inUse[field.Collation] = true
		}
	}
	return inUse
}

func (l *loader) newCollation(info collationInfo) *collate.Collation {
	spec := collate.Spec{
		Provider: collate.Provider(info.Provider[0]), Locale: info.Locale, Rules: info.Rules, Nondeterministic: !info.Deterministic,
	}
	if spec.Provider == collate.Libc {
		spec.Locale, spec.Ctype = inUTF8(info.Locale), inUTF8(info.Ctype)
	}
	c := &collate.Collation{Spec: spec, Schema: info.Schema, Name: info.Name}
	if l.dialect.utf8 && !spec.Bytewise() { // Another encoding cannot hold the probes.
		prober, name := l.dialect.prober, qualified(info.Schema, info.Name)
		c.Reference = func() (collate.Fingerprint, error) { return prober.fingerprint(context.Background(), name) }
	}
	return c
}

// inUTF8 names the form of a libc locale that is for UTF-8, which is what pgsmj's text is whatever a source's encoding.
// It also gives en_US.utf8 and en_US.UTF-8 one spelling, so that they are known for one collation.
func inUTF8(locale string) string {
	if locale == "C" || locale == "POSIX" {
		return locale
	}
	locale, modifier, _ := strings.Cut(locale, "@")
	language, _, _ := strings.Cut(locale, ".")
	if modifier == "" || modifier == "euro" { // which only chooses an encoding
		return language + ".UTF-8"
	}
	return language + ".UTF-8@" + modifier
}

// sortsLike reports whether the source's collation of some name, which has c's spec, also has c's order. The spec does not settle
// that, since the source may have another library, or another version of it.
func (d *dialect) sortsLike(name string, c *collate.Collation) bool {
	if c.Bytewise() || !d.utf8 { // Such a source is never asked to sort text.
		return true
	}
	wanted, err := c.Fingerprint()
	if err != nil {
		return false
	}
	own, err := d.prober.fingerprint(context.Background(), name)
	return err == nil && own == wanted
}

// prober learns how a source's collations sort, and remembers it. It is safe for concurrent use.
type prober struct {
	source *Source
	known  sync.Map // a qualified name to its collate.Fingerprint
}

func (p *prober) fingerprint(ctx context.Context, name string) (collate.Fingerprint, error) {
	if known, found := p.known.Load(name); found {
		return known.(collate.Fingerprint), nil
	}
	patient, cancel := context.WithTimeout(ctx, defaultConnectTimeout)
	defer cancel()
	var ranks []int
	err := p.source.pool.Borrow(patient, func(c *conn) (err error) {
		ranks, err = c.rankProbes(patient, name)
		return err
	})
	if err != nil && p.source.pool.Closed() {
		return "", collate.ErrNoReference
	}
	if err != nil {
		return "", p.source.translate(ctx, err)
	}
	fingerprint := collate.FingerprintOf(ranks)
	p.known.Store(name, fingerprint)
	return fingerprint, nil
}

func (c *conn) rankProbes(ctx context.Context, collation string) ([]int, error) {
	probes, err := json.Marshal(collate.Probes())
	if err != nil {
		return nil, err
	}
	query := "SELECT pg_catalog.dense_rank() OVER (ORDER BY probe COLLATE " + collation + ") " +
		"FROM pg_catalog.json_array_elements_text($1) WITH ORDINALITY p(probe, n) ORDER BY n"
	result := c.ExecParams(ctx, query, [][]byte{probes}, nil, nil, nil).Read()
	ranks := make([]int, len(result.Rows))
	for i, row := range result.Rows {
		ranks[i], _ = strconv.Atoi(string(row[0])) // The server has written a number.
	}
	return ranks, result.Err
}
