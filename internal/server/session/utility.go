package session

import (
	"cmp"
	"context"
	"encoding/binary"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
	"pgsmj/internal/server/settings"
	"pgsmj/internal/sink"
)

// runUtility carries out a statement that returns no rows. A case sets tag if its completion says more than its name.
func (s *Session) runUtility(ctx context.Context, utility bind.Utility) (err error) {
	var tag string
	if commit, ok := utility.(bind.Commit); ok && s.tx.state == failedBlock {
		utility = bind.Rollback(commit)
	}
	switch u := utility.(type) {
	case bind.Begin:
		err = s.begin(u.Modes)
	case bind.Commit:
		err = s.finish(ctx, u, u.Chain)
	case bind.Rollback:
		err = s.finish(ctx, u, u.Chain)
	case bind.Savepoint:
		err = s.savepoint(u.Name)
	case bind.Release:
		err = s.release(u.Name)
	case bind.RollbackTo:
		err = s.rollbackTo(u.Name)
	case bind.Set:
		err = s.runSet(u)
	case bind.SetTransaction:
		err = s.runSetTransaction(u)
	case bind.ResetAll:
		s.settings.ResetAll()
	case bind.Close:
		err = s.closeCursor(u.Name)
	case bind.Prepare:
		err = s.runPrepare(ctx, u)
	case bind.Deallocate:
		err = s.deallocate(u.Name)
	case bind.Discard:
		err = s.discard(u.Target)
	case bind.Define:
		tag, err = s.define(ctx, u)
	case bind.CreateTable:
		err = s.createTable(ctx, u)
	case bind.DropTable:
		err = s.dropTables(ctx, u)
	case bind.Truncate:
		err = s.truncate(ctx, u)
	case bind.CreateIndex:
		err = s.createIndex(ctx, u)
	case bind.Analyze:
		err = s.analyze(ctx, u)
	case bind.Lock:
		err = s.lock(ctx, u)
	case bind.SetConstraints: // there is none to defer
		s.warnIfAlone(u.Tag())
	case bind.Copy:
		tag, err = s.copy(ctx, u)
	case bind.Unlisten: // a session cannot be listening
	default:
		err = pgerr.Bug("no way to run %s", utility.Tag())
	}
	if err == nil {
		s.out.Complete(cmp.Or(tag, utility.Tag()))
	}
	return err
}

func (s *Session) discard(target string) error {
	switch {
	case target == "TEMP":
		s.client.RestoreTables(engine.Tables{})
		return nil
	case target != "ALL": // pgsmj keeps no plans or sequences
		return nil
	case s.tx.state != single:
		return pgerr.New(pgerr.ActiveSQLTransaction, "DISCARD ALL cannot run inside a transaction block")
	case s.tx.pipelined:
		return pgerr.New(pgerr.ActiveSQLTransaction, "DISCARD ALL cannot be executed within a pipeline")
	}
	s.settings.ResetAll()
	s.closePortals(heldLevel)
	s.client.RestoreTables(engine.Tables{})
	s.endTransaction()
	return s.deallocate("")
}

// warnIfAlone is for commands that last only to the end of a transaction.
func (s *Session) warnIfAlone(command string) {
	if s.tx.state == single {
		s.warn(outsideBlock(command))
	}
}

func (s *Session) runSet(set bind.Set) error {
	if set.Local {
		s.warnIfAlone("SET LOCAL")
	}
	if set.FromCurrent {
		current, err := s.settings.Show(set.Name)
		if err != nil {
			return err
		}
		set.Values = []string{current.Value}
	}
	return s.set(set.Name, set.Values, set.Local)
}

func (s *Session) runSetTransaction(set bind.SetTransaction) error {
	if set.Session {
		return s.setModes("default_", set.Modes, set.Local)
	}
	s.warnIfAlone("SET TRANSACTION")
	return s.setModes("", set.Modes, set.Local)
}

func (s *Session) setModes(prefix string, modes []bind.TransactionMode, local bool) error {
	for _, mode := range modes {
		if err := s.set(prefix+mode.Setting, []string{mode.Value}, local); err != nil {
			return err
		}
	}
	return nil
}

// set checks after the change, since the failure of the transaction undoes it.
func (s *Session) set(name string, values []string, local bool) error {
	before := s.settings.Modes()
	if err := s.settings.Set(name, values, local); err != nil {
		return err
	}
	return s.tx.checkModes(before, s.settings.Modes(), settings.IsDeferrable(name))
}

func (s *Session) show(show bind.Show) ([]engine.Column, [][]string, error) {
	if show.All() {
		return textColumns("name", "setting", "description"), s.settings.ShowAll(), nil
	}
	current, err := s.settings.Show(show.Name)
	return textColumns(current.Name), [][]string{{current.Value}}, err
}

func textColumns(names ...string) []engine.Column {
	columns := make([]engine.Column, len(names))
	for i, name := range names {
		columns[i] = engine.Column{Name: name, Type: value.Text, Typmod: value.NoTypmod}
	}
	return columns
}

// textRows encodes DataRow messages. They serve both formats, since text's binary form is the text itself.
func textRows(rows [][]string) sink.Chunk {
	var data []byte
	for _, row := range rows {
		lengthAt := len(data) + 1
		data = binary.BigEndian.AppendUint16(append(data, 'D', 0, 0, 0, 0), uint16(len(row)))
		for _, field := range row {
			data = append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...)
		}
		binary.BigEndian.PutUint32(data[lengthAt:], uint32(len(data)-lengthAt))
	}
	return sink.Chunk{Data: data, Rows: len(rows)}
}
