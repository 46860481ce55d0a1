package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// Utility is a statement that a session carries out itself, with no plan.
type Utility interface {
	// Tag is the statement's name, as the client is told it on completion.
	Tag() string
}

// Begin is BEGIN or START TRANSACTION.
type Begin struct {
	Start bool // spelled START TRANSACTION
	Modes []TransactionMode
}

// TransactionMode is a clause such as READ ONLY, as the setting that it stands for.
type TransactionMode struct {
	Setting, Value string
}

// Commit is COMMIT or END.
type Commit struct{ Chain bool }

// Rollback is ROLLBACK or ABORT.
type Rollback struct{ Chain bool }

type Savepoint struct{ Name string }

// Release is RELEASE SAVEPOINT.
type Release struct{ Name string }

// RollbackTo is ROLLBACK TO SAVEPOINT.
type RollbackTo struct{ Name string }

// Deallocate is DEALLOCATE. An empty name is ALL.
type Deallocate struct{ Name string }

type Discard struct {
	Target string // ALL, PLANS, SEQUENCES or TEMP
}

type Unlisten struct{}

func (b Begin) Tag() string {
	if b.Start {
		return "START TRANSACTION"
	}
	return "BEGIN"
}

func (Commit) Tag() string { return "COMMIT" }

func (Rollback) Tag() string { return "ROLLBACK" }

func (Savepoint) Tag() string { return "SAVEPOINT" }

func (Release) Tag() string { return "RELEASE" }

func (RollbackTo) Tag() string { return "ROLLBACK" }

func (d Deallocate) Tag() string {
	if d.Name == "" {
		return "DEALLOCATE ALL"
	}
	return "DEALLOCATE"
}

func (d Discard) Tag() string { return "DISCARD " + d.Target }

func (Unlisten) Tag() string { return "UNLISTEN" }

// Utility returns the statement in typed form, or nil if it is a query for the engine: SELECT, VALUES, TABLE, or
// EXPLAIN of one, or a statement that writes rows. It refuses other writes, and statements that pgsmj does not have.
func (s *Statement) Utility() (_ Utility, err error) {
	defer catch(&err)
	if utility := s.tableUtility(); utility != nil || isWrite(s.tree) {
		return utility, nil
	}
	if isDefinition(s.tree) {
		return Define{writingCommand(s.tree), s}, nil
	}
	switch node := s.tree.Node.(type) {
	case *pg.Node_SelectStmt:
		return nil, refuseWritingSelect(node.SelectStmt)
	case *pg.Node_ExplainStmt:
		if query := node.ExplainStmt.Query.GetSelectStmt(); query != nil {
			return nil, refuseWritingSelect(query)
		}
		if execute := node.ExplainStmt.Query.GetExecuteStmt(); execute != nil {
			return Execute{Name: execute.Name, arguments: execute.Params, explain: node.ExplainStmt}, nil
		}
		return nil, refuseStatement(node.ExplainStmt.Query)
	case *pg.Node_PrepareStmt:
		return s.prepare(node.PrepareStmt)
	case *pg.Node_ExecuteStmt:
		return Execute{Name: node.ExecuteStmt.Name, arguments: node.ExecuteStmt.Params}, nil
	case *pg.Node_DeclareCursorStmt:
		return s.declare(node.DeclareCursorStmt)
	case *pg.Node_FetchStmt:
		return fetch(node.FetchStmt), nil
	case *pg.Node_ClosePortalStmt:
		return Close{Name: node.ClosePortalStmt.Portalname}, nil
	case *pg.Node_TransactionStmt:
		return transactionUtility(node.TransactionStmt)
	case *pg.Node_VariableSetStmt:
		return setUtility(node.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return Show{Name: node.VariableShowStmt.Name}, nil
	case *pg.Node_DeallocateStmt:
		return Deallocate{Name: node.DeallocateStmt.Name}, nil
	case *pg.Node_DiscardStmt:
		return Discard{Target: strings.TrimPrefix(node.DiscardStmt.Target.String(), "DISCARD_")}, nil
	case *pg.Node_CopyStmt:
		return Copy{Statement: s, From: node.CopyStmt.IsFrom}, nil
	case *pg.Node_UnlistenStmt:
		return Unlisten{}, nil
	default:
		return nil, refuseStatement(s.tree)
	}
}

func transactionUtility(node *pg.TransactionStmt) (Utility, error) {
	switch node.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return Begin{Modes: transactionModes(node.Options)}, nil
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return Begin{Start: true, Modes: transactionModes(node.Options)}, nil
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return Commit{Chain: node.Chain}, nil
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return Rollback{Chain: node.Chain}, nil
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return Savepoint{Name: node.SavepointName}, nil
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return Release{Name: node.SavepointName}, nil
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return RollbackTo{Name: node.SavepointName}, nil
	default:
		return nil, pgerr.Unsupported("prepared transactions")
	}
}

func transactionModes(options []*pg.Node) []TransactionMode {
	return lists.Map(options, func(option *pg.Node) TransactionMode {
		return TransactionMode{Setting: option.GetDefElem().Defname, Value: settingText(option.GetDefElem().Arg)}
	})
}
