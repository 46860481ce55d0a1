package session

import (
	"context"
	"slices"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
)

// checkReadWrite is for commands that create, drop or empty a table. A read-only transaction may only add rows to one.
func (s *Session) checkReadWrite(command string) error {
	if s.settings.Modes().ReadOnly {
		return bind.RefuseWrite(command)
	}
	return nil
}

func (s *Session) createTable(ctx context.Context, create bind.CreateTable) error {
	if err := s.checkReadWrite(create.Tag()); err != nil {
		return err
	}
	table, err := s.client.BindTable(ctx, create, s.beginQuery())
	if err != nil || s.skipsCreation(table) {
		return err
	}
	return s.client.CreateTable(table)
}

func (s *Session) skipsCreation(table *bind.NewTable) bool {
	skips := table.IfNotExists && s.client.HasTemporary(table.Name)
	if skips {
		s.notice(pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists, skipping`, table.Name))
	}
	return skips
}

// write runs an INSERT, a CREATE TABLE AS or a SELECT INTO, and returns its tag.
func (s *Session) write(ctx context.Context, query *engine.Query) (string, error) {
	tag, to := "INSERT 0", query.Destination()
	if to.New != nil {
		if err := s.checkReadWrite(to.Command); err != nil || s.skipsCreation(to.New) {
			return to.Command, err
		}
		tag = "SELECT"
		if to.NoData {
			return to.Command, s.client.CreateTable(to.New)
		}
	}
	added, err := query.Write(ctx)
	return counted(tag, added), err
}

// temporaryTable resolves the table that a command changes.
func (s *Session) temporaryTable(ctx context.Context, name catalog.Name, command bind.Utility) (*algebra.Table, error) {
	if err := s.checkReadWrite(command.Tag()); err != nil {
		return nil, err
	}
	table, err := s.client.Table(ctx, name, s.beginQuery())
	if _, isIndex := command.(bind.CreateIndex); err == nil && table.Stored != nil && isIndex {
		return nil, pgerr.Unsupported("an index on a materialized view").WithHint("The ORDER BY of its query serves as one.")
	} else if err == nil && table.Contents == nil {
		return nil, bind.RefuseWrite(command.Tag())
	}
	return table, err
}

func (s *Session) dropTables(ctx context.Context, drop bind.DropTable) error {
	var tables []*algebra.Table
	for _, name := range drop.Tables {
		switch table, err := s.temporaryTable(ctx, name, drop); {
		case err == nil:
			tables = append(tables, table)
		case !pgerr.Is(err, pgerr.UndefinedTable):
			return err
		case drop.IfExists:
			s.notice(pgerr.New(pgerr.SuccessfulCompletion, `table "%s" does not exist, skipping`, name.Table))
		default:
			return pgerr.New(pgerr.UndefinedTable, `table "%s" does not exist`, name.Table)
		}
	}
	for _, table := range tables {
		s.client.DropTable(table)
	}
	return nil
}

func (s *Session) truncate(ctx context.Context, truncate bind.Truncate) error {
	for _, name := range truncate.Tables {
		table, err := s.temporaryTable(ctx, name, truncate)
		if err != nil {
			return err
		}
		s.client.TruncateTable(table)
	}
	return nil
}

// createIndex builds nothing, since no plan would use an index.
func (s *Session) createIndex(ctx context.Context, create bind.CreateIndex) error {
	table, err := s.temporaryTable(ctx, create.Table, create)
	switch {
	case err != nil:
		return err
	case !create.Plain:
		return pgerr.Unsupported("a unique, partial or expression index on a temporary table")
	}
	if missing := missingColumn(table, create.Columns); missing != "" {
		return pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, missing)
	}
	return nil
}

// analyze has nothing to gather: the size of what pgsmj holds is always known.
func (s *Session) analyze(ctx context.Context, analyze bind.Analyze) error {
	for _, target := range analyze.Tables {
		table, err := s.client.Table(ctx, target.Table, s.beginQuery())
		switch {
		case err != nil:
			return err
		case table.Contents == nil && table.Stored == nil:
			return pgerr.Unsupported("ANALYZE of a source's table").WithHint("Run it at the source.")
		}
		if missing := missingColumn(table, target.Columns); missing != "" {
			return pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, missing, table.Name)
		}
	}
	return nil
}

func missingColumn(table *algebra.Table, names []string) string {
	for _, name := range names {
		if !slices.ContainsFunc(table.Attributes, func(a *algebra.Attribute) bool { return a.Name == name }) {
			return name
		}
	}
	return ""
}

// lock takes no lock. Each statement takes ACCESS SHARE for itself, and nobody else can see a temporary table.
func (s *Session) lock(ctx context.Context, lock bind.Lock) error {
	if s.tx.state == single {
		return outsideBlock(lock.Tag())
	}
	for _, name := range lock.Tables {
		table, err := s.client.Table(ctx, name, s.options()) // It leaves the isolation level open.
		if err != nil {
			return err
		}
		if table.Contents == nil && !lock.AccessShare {
			return pgerr.Unsupported("LOCK TABLE in a mode other than ACCESS SHARE")
		}
	}
	return nil
}
