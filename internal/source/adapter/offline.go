package adapter

import (
	"pgsmj/catalog"
	"pgsmj/internal/base/value"
)

// DescribeOffline describes the given tables as the source's own, without connecting, so that queries can be planned for them.
func (s *Source) DescribeOffline(tables []*Table) *catalog.Description {
	l := &loader{Source: s, relations: names{}}
	d := &catalog.Description{Schemas: []string{schema}}
	for i, table := range tables {
		d.Tables = append(d.Tables, l.table(table, value.OID(i+1)))
		l.addIndexes(d.Tables[i], table.Indexes)
	}
	return d
}
