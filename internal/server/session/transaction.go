package session

import (
	"context"
	"slices"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
	"pgsmj/internal/server/settings"
)

type transactionState uint8

const (
	idle          transactionState = iota
	single                         // one statement's own transaction, or that of the messages up to Sync
	implicitBlock                  // the statements of one simple query
	block                          // after BEGIN
	failedBlock                    // after an error in a block; only ending it or ROLLBACK TO is admitted
)

// transaction writes to no source, so all that it commits or rolls back is the session's own state, and definitions.
// What it holds is portals and the sources' snapshots.
type transaction struct {
	state      transactionState
	started    int64 // as a timestamp
	before     checkpoint
	savepoints []savepoint
	queried    bool        // which fixes the modes
	pipelined  bool        // an Execute has run in it
	timer      *time.Timer // of transaction_timeout, while that is set
}

type savepoint struct {
	name   string
	before checkpoint
	modes  settings.Modes
}

// checkpoint is a state to roll back to.
type checkpoint struct {
	settings    settings.Snapshot
	tables      engine.Tables
	definitions int
}

func (s *Session) checkpoint() checkpoint {
	return checkpoint{s.settings.Snapshot(), s.client.Tables(), s.client.Draft().Mark()}
}

func (s *Session) restore(to checkpoint) {
	s.settings.Restore(to.settings)
	s.client.RestoreTables(to.tables)
	s.client.Draft().Undo(to.definitions)
	s.timeTransaction()
}

var errAborted = pgerr.New(pgerr.InFailedSQLTransaction,
	"current transaction is aborted, commands ignored until end of transaction block")

func (tx *transaction) inBlock() bool { return tx.state == block || tx.state == failedBlock }

// admits reports whether a statement may run now. A nil utility is any other statement.
func (tx *transaction) admits(utility bind.Utility) bool {
	switch utility.(type) {
	case bind.Commit, bind.Rollback, bind.RollbackTo:
		return true
	default:
		return tx.state != failedBlock
	}
}

// Status returns the protocol's letter for the transaction's state.
func (s *Session) Status() byte {
	switch s.tx.state {
	case block:
		return 'T'
	case failedBlock:
		return 'E'
	default:
		return 'I'
	}
}

// Sync commits the transaction, unless BEGIN has made it a block.
func (s *Session) Sync() error {
	s.source = ""
	if s.tx.inBlock() {
		return nil
	}
	return s.commit()
}

// Fail undoes the work since the last savepoint, or else all of the transaction's. A block stays open, as failed.
func (s *Session) Fail() {
	s.source = ""
	s.configured.Discard()
	if s.tx.state == idle || s.tx.state == failedBlock {
		return
	}
	level := len(s.tx.savepoints)
	if level == 0 {
		s.restore(s.tx.before)
	} else {
		s.restore(s.tx.savepoints[level-1].before)
	}
	if s.tx.state != block {
		s.endTransaction()
		return
	}
	// The client may take its time over the ROLLBACK, so what can never be used again is released now.
	s.tx.state = failedBlock
	for _, p := range s.portals {
		if p.level >= level {
			s.spoil(p)
		}
	}
	if level == 0 {
		s.releaseSnapshots()
	}
}

func (s *Session) ensureTransaction() {
	if s.tx.state == idle {
		s.startTransaction(single, s.settings.DefaultModes())
	}
}

func (s *Session) startTransaction(state transactionState, modes settings.Modes) {
	s.settings.SetModes(modes)
	s.tx = transaction{state: state, started: s.received, before: s.checkpoint()}
	s.timeTransaction()
}

var errTransactionTimeout = pgerr.New(pgerr.TransactionTimeout, "terminating connection due to transaction timeout")

// timeTransaction starts or stops the transaction's timer to match the setting. As in PostgreSQL, one that is running keeps its time.
func (s *Session) timeTransaction() {
	timeout := s.settings.Effect().TransactionTimeout
	switch {
	case timeout == 0:
		s.tx.stopTimer()
	case s.tx.timer == nil && s.tx.state != idle:
		s.tx.timer = time.AfterFunc(timeout, func() { s.backend.Terminate(errTransactionTimeout) })
	}
}

func (tx *transaction) stopTimer() {
	if tx.timer != nil {
		tx.timer.Stop()
		tx.timer = nil
	}
}

// commit ends the transaction and keeps its work. If its definitions cannot be kept, nothing is. The queries of cursors WITH
// HOLD must have ended.
func (s *Session) commit() error {
	err := s.client.Draft().Commit()
	if err != nil {
		s.restore(s.tx.before)
	}
	for _, p := range s.portals {
		if err == nil && p.outlivesCommit() {
			p.level = heldLevel
		}
	}
	s.endTransaction()
	return err
}

func (s *Session) endTransaction() {
	s.closePortals(0)
	s.releaseSnapshots()
	s.client.SettleTables()
	s.settings.EndTransaction()
	s.tx.stopTimer()
	s.tx = transaction{}
}

func (s *Session) releaseSnapshots() {
	if s.tx.queried {
		s.tx.queried = false
		s.client.EndTransaction()
	}
}

// beginQuery comes before each use of the engine, and returns the options for it.
func (s *Session) beginQuery() *engine.Options {
	if !s.tx.queried && s.settings.Modes().OneSnapshot() {
		s.client.HoldSnapshots()
	}
	s.tx.queried = true
	return s.options()
}

// options is for a use of the engine that takes no snapshot.
func (s *Session) options() *engine.Options {
	options, draft := s.settings.Options(), s.settings.Draft(&s.configured)
	options.Setting, options.Statements, options.Cursors = draft.Get, s.listedStatements.all, s.listedPortals.all
	options.SetConfig = func(name string, inputs []string, local bool) (string, error) {
		return draft.Set(name, inputs, local, func(before, after settings.Modes) error {
			return (&transaction{queried: true}).checkModes(before, after, settings.IsDeferrable(name))
		})
	}
	options.Values.Now, options.StatementStart = s.tx.started, s.received
	options.Backend, options.Footprint = s.backend, s.footprint
	return options
}

func (s *Session) begin(modes []bind.TransactionMode) error {
	if s.tx.state == block {
		s.warn(pgerr.New(pgerr.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if err := s.setModes("", modes, false); err != nil {
		return err
	}
	s.tx.state = block
	return nil
}

// finish is COMMIT or ROLLBACK, as command says.
func (s *Session) finish(ctx context.Context, command bind.Utility, chain bool) error {
	if !s.tx.inBlock() {
		if chain {
			return outsideBlock(command.Tag() + " AND CHAIN")
		}
		s.warn(pgerr.New(pgerr.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	modes := s.settings.Modes()
	var err error
	_, commits := command.(bind.Commit)
	if commits {
		err = s.readHeldCursors(ctx)
	}
	if commits && err == nil {
		err = s.commit()
	} else {
		s.restore(s.tx.before)
		s.endTransaction()
	}
	if chain && err == nil {
		s.startTransaction(block, modes)
	}
	return err
}

func outsideBlock(command string) *pgerr.Error {
	return pgerr.New(pgerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", command)
}

func (s *Session) savepoint(name string) error {
	if !s.tx.inBlock() {
		return outsideBlock("SAVEPOINT")
	}
	s.tx.savepoints = append(s.tx.savepoints, savepoint{name, s.checkpoint(), s.settings.Modes()})
	return nil
}

// findSavepoint returns the index of the latest savepoint with a name.
func (s *Session) findSavepoint(command, name string) (int, error) {
	if !s.tx.inBlock() {
		return 0, outsideBlock(command)
	}
	for i, candidate := range slices.Backward(s.tx.savepoints) {
		if candidate.name == name {
			return i, nil
		}
	}
	return 0, pgerr.New(pgerr.InvalidSavepoint, `savepoint "%s" does not exist`, name)
}

func (s *Session) release(name string) error {
	i, err := s.findSavepoint("RELEASE SAVEPOINT", name)
	if err != nil {
		return err
	}
	s.settings.SetModes(s.tx.savepoints[i].modes)
	s.tx.savepoints = s.tx.savepoints[:i]
	for _, p := range s.portals {
		p.level = min(p.level, i)
	}
	return nil
}

func (s *Session) rollbackTo(name string) error {
	i, err := s.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err != nil {
		return err
	}
	s.closePortals(i + 1)
	s.restore(s.tx.savepoints[i].before)
	s.tx.savepoints = s.tx.savepoints[:i+1]
	s.tx.state = block
	return nil
}

// checkModes refuses a change of modes that comes too late in the transaction.
func (tx *transaction) checkModes(before, after settings.Modes, setsDeferrable bool) error {
	var whenQueried, whenNested string
	switch {
	case before.Isolation != after.Isolation:
		whenQueried = "SET TRANSACTION ISOLATION LEVEL must be called before any query"
		whenNested = "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction"
	case before.ReadOnly && !after.ReadOnly:
		whenQueried = "transaction read-write mode must be set before any query"
		whenNested = "cannot set transaction read-write mode inside a read-only transaction"
	case setsDeferrable:
		whenQueried = "SET TRANSACTION [NOT] DEFERRABLE must be called before any query"
		whenNested = "SET TRANSACTION [NOT] DEFERRABLE cannot be called within a subtransaction"
	default:
		return nil
	}
	switch {
	case tx.queried:
		return pgerr.New(pgerr.ActiveSQLTransaction, "%s", whenQueried)
	case len(tx.savepoints) > 0:
		return pgerr.New(pgerr.ActiveSQLTransaction, "%s", whenNested)
	}
	return nil
}
