package sqlite

import (
	"cmp"
	"fmt"
	"strings"

	"pgsmj/internal/source/adapter"
)

// fts5Table is what CREATE VIRTUAL TABLE says of a full-text index.
type fts5Table struct {
	name    string
	columns []fts5Column
	options map[string]string
}

type fts5Column struct {
	name        string
	isUnindexed bool
}

// parseFTS5 reads arguments such as "title", "url UNINDEXED" and "content = 'pages'".
func parseFTS5(name string, args []string) fts5Table {
	t := fts5Table{name: name, options: map[string]string{}}
	for _, arg := range args {
		words := tokenize(arg)
		if words.at(1).is("=") {
			t.options[strings.ToLower(words[0].text)] = words.at(2).text
		} else if len(words) > 0 {
			t.columns = append(t.columns, fts5Column{words[0].text, words.at(1).is("UNINDEXED")})
		}
	}
	return t
}

// declaration gives the columns no types, since they may hold anything.
func (t fts5Table) declaration() string {
	var names []string
	for _, c := range t.columns {
		names = append(names, adapter.QuoteName(c.name))
	}
	return "CREATE TABLE x (" + strings.Join(names, ", ") + ")"
}

// content returns the SELECT of the rows' ids and values, and the column that has the ids.
func (t fts5Table) content() (selection, key string) {
	external, isNamed := t.options["content"]
	isContentless := isNamed && external == ""
	keepsUnindexed := t.options["contentless_unindexed"] == "1"
	from, key := t.name+"_docsize", "id"
	var values []string
	for i, c := range t.columns {
		switch {
		case external != "":
			from, key = external, adapter.QuoteName(cmp.Or(t.options["content_rowid"], "rowid"))
			values = append(values, adapter.QuoteName(c.name))
		case !isContentless || keepsUnindexed && c.isUnindexed:
			from = t.name + "_content"
			values = append(values, fmt.Sprint("c", i))
		default:
			values = append(values, "NULL")
		}
	}
	return "SELECT " + key + ", " + strings.Join(values, ", ") + " FROM " + adapter.QuoteName(from), key
}
