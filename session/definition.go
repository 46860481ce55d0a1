package session

import (
	"context"

	"pgsmj/bind"
)

// define runs a statement such as CREATE VIEW. Other sessions see its effect once the transaction commits.
func (s *Session) define(ctx context.Context, statement bind.Define) error {
	if err := s.checkReadWrite(statement.Tag()); err != nil {
		return err
	}
	notices, warning, err := s.client.Define(ctx, statement, s.beginQuery())
	if err != nil {
		return err
	}
	for _, notice := range notices {
		s.notice(notice)
	}
	if warning != nil {
		s.warn(warning)
	}
	return nil
}
