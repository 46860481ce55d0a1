package postgres

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/pgerr"
)

const (
	// catalogTries bounds the readings that concurrent changes may spoil.
	catalogTries = 8
	// catalogLockTimeout gives up on a table that was locked after the reading began. The next try leaves that table's details out.
	catalogLockTimeout = "SET LOCAL lock_timeout = '250ms';"
)

// spoiledByChange has the errors that describeSQL gets when an object is locked, dropped or altered under it.
var spoiledByChange = []string{"55P03", "40P01", "42P01", "42703", "42704", "XX000"}

// unconvertible has the errors for text that has no form in UTF-8.
var unconvertible = []string{string(pgerr.CharacterNotInRepertoire), string(pgerr.UntranslatableCharacter)}

// readCatalog returns describeSQL's document. The connection must be inCatalog.
func (c *conn) readCatalog(ctx context.Context) (document []byte, err error) {
	read, restart := c.readConverted, ""
	for range catalogTries {
		document, err = read(ctx, restart+catalogLockTimeout)
		remote, answered := errors.AsType[*pgconn.PgError](err)
		switch {
		case answered && slices.Contains(unconvertible, remote.Code):
			read = c.readUnconverted
		case !answered || !slices.Contains(spoiledByChange, remote.Code):
			return document, err
		}
		restart = "ROLLBACK;" + inCatalog
	}
	return nil, err
}

func (c *conn) readConverted(ctx context.Context, preamble string) ([]byte, error) {
	got, err := c.exchange(ctx, preamble+describeSQL)
	if err != nil {
		return nil, err
	}
	return []byte(got.rows[0][0]), nil
}

// readUnconverted converts the document here, so that a stray byte in a comment or in the statistics spoils only itself.
func (c *conn) readUnconverted(ctx context.Context, preamble string) ([]byte, error) {
	got, err := c.exchange(ctx, preamble+"SELECT getdatabaseencoding(), encode(convert_to(document::text, getdatabaseencoding()), 'hex') "+
		"FROM ("+describeSQL+") q(document)")
	if err != nil {
		return nil, err
	}
	raw, err := hex.DecodeString(got.rows[0][1])
	if err != nil {
		return nil, err
	}
	encoding, _, err := charset.Lookup(got.rows[0][0])
	if err != nil {
		return nil, err
	}
	return encoding.DecodeLossily(raw), nil
}
