// Package sqlite reads SQLite files, which it opens read-only. It makes no file beside them.
package sqlite

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"pgsmj/catalog"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/adapter"
)

// flavor implements adapter.Flavor.
type flavor struct {
	address
	samples *samples
}

// samples is what has been learnt from a file's rows. It is kept, so that no column's meaning changes with them.
type samples struct {
	declarations  sync.Map             // of untyped columns, by sampleKey
	reversesGUIDs atomic.Pointer[bool] // nil until it is known
}

// New returns a source for sqlite:PATH or sqlite://PATH. It does not open the file yet.
func New(name, url string, options source.Options) (*adapter.Source, error) {
	parsed, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("source %q: %w", name, err)
	}
	known := new(samples)
	known.reversesGUIDs.Store(parsed.reversesGUIDs)
	return adapter.New(name, flavor{parsed, known}, options), nil
}

func (f flavor) Address() (server catalog.Server, role string) {
	return catalog.Server{Wrapper: "sqlite_fdw", Options: []string{"database=" + f.path}}, ""
}

// Literal leaves out fractions, which SQLite would read as floats.
func (flavor) Literal(t *value.Type, d value.Datum) string {
	switch t {
	case value.Int2, value.Int4, value.Int8:
		return strconv.FormatInt(d.Int, 10)
	case value.Text, value.Varchar:
		return adapter.QuoteText(string(d.Bytes))
	}
	return ""
}

// Like passes all blobs, which SQLite may take to be in another encoding.
func (flavor) Like(operand, pattern string) string {
	return operand + " LIKE " + pattern + ` ESCAPE '\' OR typeof(` + operand + ") = 'blob'"
}
