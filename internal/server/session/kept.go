package session

import (
	"context"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
)

// What a prepared statement takes besides its text and its parse tree, in bytes.
const (
	statementBytes = 600
	columnBytes    = 100
)

// startFootprint gives the current message a footprint, until the returned function is called.
func (s *Session) startFootprint() (end func()) {
	s.footprint = s.client.NewFootprint()
	return func() {
		s.footprint.Release()
		s.footprint = nil
	}
}

// keep charges for a statement that is to outlast its message. If there is no room for a query's parse tree, it drops that.
func (s *Session) keep(st *statement) error {
	var textSize, treeSize int64
	if !st.empty() {
		textSize, treeSize = st.parsed.Size()
	}
	textSize += statementBytes + columnBytes*int64(len(st.columns))
	st.size = textSize + treeSize + st.boundSize
	if kept := s.client.KeepTree(st.size); kept {
		return nil
	}
	if st.query != nil {
		st.size, st.isShed = textSize, true
		st.parsed, st.query = st.parsed.WithoutTree(), st.query.WithoutTree()
	}
	return s.client.KeepText(st.size)
}

// dropStatement removes a prepared statement, if it exists.
func (s *Session) dropStatement(name string) {
	if st := s.statements[name]; st != nil {
		s.client.Forget(st.size)
		delete(s.statements, name)
	}
}

// withTree returns a statement that can be run: st itself, or else one that is parsed again for the current message.
func (s *Session) withTree(ctx context.Context, st *statement) (*statement, error) {
	if !st.isShed {
		return st, nil
	}
	all, err := s.footprint.Parse(ctx, st.source())
	if err != nil {
		return nil, err
	}
	parsed, err := bind.Restored(st.parsed, all)
	if err != nil {
		return nil, err
	}
	fresh, err := s.prepareQuery(ctx, parsed, st.params)
	if err != nil {
		return nil, err
	}
	if !st.query.SameResult(fresh.query) {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")
	}
	fresh.query.Tentative = false
	return fresh, nil
}
