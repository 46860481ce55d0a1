package session

import (
	"context"

	"pgsmj/internal/compile/bind"
)

// define runs a statement such as CREATE VIEW. Other sessions see its effect once the transaction commits.
func (s *Session) define(ctx context.Context, statement bind.Define) (tag string, err error) {
	if err := s.checkReadWrite(statement.Tag()); err != nil {
		return "", err
	}
	done, err := s.client.Define(ctx, statement, s.beginQuery())
	if err != nil {
		return "", err
	}
	for _, notice := range done.Notices {
		s.notice(notice)
	}
	if done.Warning != nil {
		s.warn(done.Warning)
	}
	if done.Filled && statement.Creates() {
		tag = counted("SELECT", done.Rows)
	}
	return tag, nil
}
