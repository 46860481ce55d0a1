package sqlite

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mattn/go-sqlite3"

	"pgsmj/internal/source/adapter"
)

// sizeStep is by what factor a file must grow or shrink for its tables to be measured again.
const sizeStep = 1.25

// versionOf returns a digest of a database's schema, its statistics and its rough size.
func versionOf(ctx context.Context, db *sqlite3.SQLiteConn) (string, error) {
	read := func(sql string) ([][]string, error) {
		rows, err := query(ctx, db, sql)
		if err != nil {
			return nil, err
		}
		return adapter.ReadTexts(rows)
	}
	schema, err := read("SELECT name, sql FROM sqlite_schema")
	if err != nil {
		return "", err
	}
	var statistics [][]string
	if slices.Contains(adapter.Across(schema, 0), "sqlite_stat1") {
		statistics, err = read("SELECT * FROM sqlite_stat1")
		if err != nil {
			return "", err
		}
	}
	size, err := read("PRAGMA page_count")
	if err != nil {
		return "", err
	}
	pages, err := strconv.ParseFloat(size[0][0], 64)
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %.0f", schema, statistics, math.Log1p(pages)/math.Log(sizeStep)))
	return string(digest[:]), err
}

// peekVersion is versionOf without a lock, which would fail a writer that does not wait. If a write is in progress, or there is
// a log, it may fail or give a version that never was.
func peekVersion(ctx context.Context, path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if sizeOf(path) <= 0 || sizeOf(path+"-wal") > 0 {
		return "", errors.New("the file alone does not tell")
	}
	db, err := open(path, asImmutable)
	if err != nil {
		return "", err
	}
	defer db.Close()
	return versionOf(ctx, db)
}
