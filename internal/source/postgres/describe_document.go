package postgres

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/pgerr"
)

const (
	// catalogTries bounds the readings that concurrent changes may spoil.
	catalogTries = 8
	// catalogSettings give all the queries one snapshot, and give up on a table that was locked after the reading began. The next try
	// leaves that table's details out.
	catalogSettings = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = '250ms';"
	// byIndex overrules the catalog's own statistics, which may say that it is tiny.
	byIndex = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;"

	// These label each row of a query with a number. The second leaves its text in the database's encoding, so that a stray byte in a
	// comment or in the statistics spoils only itself.
	convertedSQL   = "SELECT %d, document::text FROM (%s) q(document);"
	unconvertedSQL = "SELECT %d, encode(convert_to(document::text, getdatabaseencoding()), 'hex'), getdatabaseencoding() FROM (%s) q(document);"
)

// spoiledByChange has the errors that a reading gets when an object is locked, dropped or altered under it.
var spoiledByChange = []string{"55P03", "40P01", "42P01", "42703", "42704", "XX000"}

// unconvertible has the errors for text that has no form in UTF-8.
var unconvertible = []string{string(pgerr.CharacterNotInRepertoire), string(pgerr.UntranslatableCharacter)}

// catalogQuery has one column. Its settings stay in force for the queries after it.
type catalogQuery struct{ settings, sql string }

// readCatalog returns the rows of each query, from one snapshot and in one round trip.
func (s *Source) readCatalog(ctx context.Context, queries ...catalogQuery) (results [][]string, err error) {
	err = s.pool.Borrow(ctx, func(c *conn) (err error) {
		form, restart := convertedSQL, ""
		for range catalogTries {
			results, err = c.readDocuments(ctx, restart, form, queries)
			remote, answered := errors.AsType[*pgconn.PgError](err)
			switch {
			case answered && slices.Contains(unconvertible, remote.Code):
				form = unconvertedSQL
			case !answered || !slices.Contains(spoiledByChange, remote.Code):
				return err
			}
			restart = "ROLLBACK;"
		}
		return err
	})
	return results, s.translate(ctx, err)
}

func (c *conn) readDocuments(ctx context.Context, restart, form string, queries []catalogQuery) ([][]string, error) {
	script := restart + inCatalog + catalogSettings
	for i, query := range queries {
		script += query.settings + fmt.Sprintf(form, i, query.sql)
	}
	got, err := c.exchange(ctx, script+"ROLLBACK")
	if err != nil {
		return nil, err
	}
	results := make([][]string, len(queries))
	for _, row := range got.rows {
		document := row[1]
		if form == unconvertedSQL {
			document, err = convert(document, row[2])
			if err != nil {
				return nil, err
			}
		}
		query, _ := strconv.Atoi(row[0]) // The server has written a number.
		results[query] = append(results[query], document)
	}
	return results, nil
}

func convert(hexadecimal, encodingName string) (string, error) {
	raw, err := hex.DecodeString(hexadecimal)
	if err != nil {
		return "", err
	}
	encoding, _, err := charset.Lookup(encodingName)
	if err != nil {
		return "", err
	}
	return string(encoding.DecodeLossily(raw)), nil
}

// ask returns the rows of a script that reads the catalog, in one round trip.
func (s *Source) ask(ctx context.Context, script string) (rows [][]string, err error) {
	err = s.pool.Borrow(ctx, func(c *conn) error {
		got, err := c.exchange(ctx, inCatalog+script+";ROLLBACK")
		rows = got.rows
		return err
	})
	return rows, s.translate(ctx, err)
}
