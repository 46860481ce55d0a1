package postgres

import (
	"context"
	"encoding/json"

	"pgsmj/catalog"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// Offline returns a source that has no server, and its description, given a document such as describe.sql returns, with the
// Tables in it. The source can write statements, so that queries can be planned for it, but it must not be asked to estimate or run them.
func Offline(ctx context.Context, name string, document []byte, registry *catalog.Registry) (*Source, *catalog.Description, error) {
	var info databaseInfo
	if err := json.Unmarshal(document, &info); err != nil {
		return nil, nil, err
	}
	s := &Source{name: name}
	probed := new(prober)
	for _, c := range info.Collations { // With no server to probe, each locale is taken to have an order of its own.
		probed.known.Store(qualified(c.Schema, c.Name), collate.Fingerprint(c.Locale))
	}
	l := &loader{
		source: s, registry: registry, info: &info, dialect: newDialect(name, &info, probed),
		description: &catalog.Description{Schemas: info.Schemas},
		collations:  map[value.OID]*collate.Collation{},
	}
	if err := l.loadCollations(ctx); err != nil {
		return nil, nil, err
	}
	for i := range info.Tables {
		l.description.Tables = append(l.description.Tables, l.table(&info.Tables[i]))
	}
	s.dialect.Store(l.dialect)
	return s, l.description, nil
}
