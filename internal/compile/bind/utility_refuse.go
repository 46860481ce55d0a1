package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/pgerr"
)

// refuseStatement explains why a statement is not run: because it writes, or else because pgsmj does not have it.
func refuseStatement(node *pg.Node) error {
	if command := writingCommand(node); command != "" {
		return RefuseWrite(command)
	}
	if command, ok := missingCommands[statementKind(node)]; ok {
		return pgerr.Unsupported("%s", command)
	}
	return pgerr.Unsupported("this statement")
}

// RefuseWrite returns the error for a command that would change a source, or that a read-only transaction forbids.
func RefuseWrite(command string) error {
	return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
}

// refuseWritingSelect looks in the two places where a SELECT may write. PostgreSQL allows neither in a subquery.
func refuseWritingSelect(query *pg.SelectStmt) error {
	for _, cte := range query.GetWithClause().GetCtes() {
		if cte.GetCommonTableExpr().Ctequery.GetSelectStmt() == nil {
			return RefuseWrite("SELECT")
		}
	}
	if leftmost(query).IntoClause != nil {
		return RefuseWrite("SELECT INTO")
	}
	return nil
}

// statementKind returns the name of the node's type, such as InsertStmt.
func statementKind(node *pg.Node) string {
	message := node.ProtoReflect()
	return string(message.WhichOneof(message.Descriptor().Oneofs().Get(0)).Message().Name())
}

// writingCommand returns PostgreSQL's name for a statement that a read-only transaction refuses, or "".
func writingCommand(node *pg.Node) string {
	either := func(first bool, a, b string) string {
		if first {
			return a
		}
		return b
	}
	switch n := node.Node.(type) {
	case *pg.Node_GrantStmt:
		return either(n.GrantStmt.IsGrant, "GRANT", "REVOKE")
	case *pg.Node_GrantRoleStmt:
		return either(n.GrantRoleStmt.IsGrant, "GRANT ROLE", "REVOKE ROLE")
	case *pg.Node_CreateFunctionStmt:
		return either(n.CreateFunctionStmt.IsProcedure, "CREATE PROCEDURE", "CREATE FUNCTION")
	case *pg.Node_CreateTableAsStmt:
		isTable := n.CreateTableAsStmt.Objtype == pg.ObjectType_OBJECT_TABLE
		return either(isTable, "CREATE TABLE AS", "CREATE MATERIALIZED VIEW")
	case *pg.Node_DefineStmt:
		return "CREATE " + objectKindName(n.DefineStmt.Kind)
	case *pg.Node_DropStmt:
		return "DROP " + objectKindName(n.DropStmt.RemoveType)
	case *pg.Node_AlterTableStmt:
		return "ALTER " + objectKindName(n.AlterTableStmt.Objtype)
	case *pg.Node_AlterTableMoveAllStmt:
		return "ALTER " + objectKindName(n.AlterTableMoveAllStmt.Objtype)
	case *pg.Node_AlterFunctionStmt:
		return "ALTER " + objectKindName(n.AlterFunctionStmt.Objtype)
	case *pg.Node_AlterOwnerStmt:
		return "ALTER " + objectKindName(n.AlterOwnerStmt.ObjectType)
	case *pg.Node_AlterObjectSchemaStmt:
		return "ALTER " + objectKindName(n.AlterObjectSchemaStmt.ObjectType)
	case *pg.Node_AlterObjectDependsStmt:
		return "ALTER " + objectKindName(n.AlterObjectDependsStmt.ObjectType)
	case *pg.Node_RenameStmt:
		if n.RenameStmt.RenameType == pg.ObjectType_OBJECT_COLUMN {
			return "ALTER " + objectKindName(n.RenameStmt.RelationType)
		}
		return "ALTER " + objectKindName(n.RenameStmt.RenameType)
	default:
		return writingCommands[statementKind(node)]
	}
}

func objectKindName(kind pg.ObjectType) string {
	name := strings.TrimPrefix(kind.String(), "OBJECT_")
	if spelled, ok := abbreviatedObjectKinds[name]; ok {
		return spelled
	}
	return strings.ReplaceAll(name, "_", " ")
}

var abbreviatedObjectKinds = map[string]string{
	"ATTRIBUTE":       "TYPE",
	"DOMCONSTRAINT":   "DOMAIN",
	"TABCONSTRAINT":   "TABLE",
	"FDW":             "FOREIGN DATA WRAPPER",
	"FOREIGN_SERVER":  "SERVER",
	"LARGEOBJECT":     "LARGE OBJECT",
	"MATVIEW":         "MATERIALIZED VIEW",
	"OPCLASS":         "OPERATOR CLASS",
	"OPFAMILY":        "OPERATOR FAMILY",
	"STATISTIC_EXT":   "STATISTICS",
	"TSCONFIGURATION": "TEXT SEARCH CONFIGURATION",
	"TSDICTIONARY":    "TEXT SEARCH DICTIONARY",
	"TSPARSER":        "TEXT SEARCH PARSER",
	"TSTEMPLATE":      "TEXT SEARCH TEMPLATE",
}

// missingCommands names the statements that a read-only PostgreSQL runs and pgsmj does not.
var missingCommands = map[string]string{
	"DeclareCursorStmt":  "EXPLAIN DECLARE",
	"ListenStmt":         "LISTEN",
	"NotifyStmt":         "NOTIFY",
	"ConstraintsSetStmt": "SET CONSTRAINTS with names",
	"DoStmt":             "DO",
	"CallStmt":           "CALL",
	"LoadStmt":           "LOAD",
	"VacuumStmt":         "VACUUM, and ANALYZE of every table",
	"ClusterStmt":        "CLUSTER",
	"ReindexStmt":        "REINDEX",
	"CheckPointStmt":     "CHECKPOINT",
	"AlterSystemStmt":    "ALTER SYSTEM",
}

// writingCommands names the writing statements whose name follows from their kind alone.
var writingCommands = map[string]string{
	"InsertStmt":              "INSERT",
	"UpdateStmt":              "UPDATE",
	"DeleteStmt":              "DELETE",
	"MergeStmt":               "MERGE",
	"TruncateStmt":            "TRUNCATE TABLE",
	"CommentStmt":             "COMMENT",
	"SecLabelStmt":            "SECURITY LABEL",
	"RefreshMatViewStmt":      "REFRESH MATERIALIZED VIEW",
	"ImportForeignSchemaStmt": "IMPORT FOREIGN SCHEMA",
	"ReassignOwnedStmt":       "REASSIGN OWNED",

	"CreateStmt":              "CREATE TABLE",
	"ViewStmt":                "CREATE VIEW",
	"IndexStmt":               "CREATE INDEX",
	"RuleStmt":                "CREATE RULE",
	"CreateSchemaStmt":        "CREATE SCHEMA",
	"CreateSeqStmt":           "CREATE SEQUENCE",
	"CreatedbStmt":            "CREATE DATABASE",
	"CreateRoleStmt":          "CREATE ROLE",
	"CreateDomainStmt":        "CREATE DOMAIN",
	"CompositeTypeStmt":       "CREATE TYPE",
	"CreateEnumStmt":          "CREATE TYPE",
	"CreateRangeStmt":         "CREATE TYPE",
	"CreateTrigStmt":          "CREATE TRIGGER",
	"CreateEventTrigStmt":     "CREATE EVENT TRIGGER",
	"CreatePolicyStmt":        "CREATE POLICY",
	"CreateStatsStmt":         "CREATE STATISTICS",
	"CreateExtensionStmt":     "CREATE EXTENSION",
	"CreateTableSpaceStmt":    "CREATE TABLESPACE",
	"CreateFdwStmt":           "CREATE FOREIGN DATA WRAPPER",
	"CreateForeignServerStmt": "CREATE SERVER",
	"CreateForeignTableStmt":  "CREATE FOREIGN TABLE",
	"CreateUserMappingStmt":   "CREATE USER MAPPING",
	"CreateAmStmt":            "CREATE ACCESS METHOD",
	"CreatePLangStmt":         "CREATE LANGUAGE",
	"CreateOpClassStmt":       "CREATE OPERATOR CLASS",
	"CreateOpFamilyStmt":      "CREATE OPERATOR FAMILY",
	"CreateConversionStmt":    "CREATE CONVERSION",
	"CreateCastStmt":          "CREATE CAST",
	"CreateTransformStmt":     "CREATE TRANSFORM",
	"CreatePublicationStmt":   "CREATE PUBLICATION",
	"CreateSubscriptionStmt":  "CREATE SUBSCRIPTION",

	"AlterSeqStmt":                 "ALTER SEQUENCE",
	"AlterDatabaseStmt":            "ALTER DATABASE",
	"AlterDatabaseSetStmt":         "ALTER DATABASE",
	"AlterDatabaseRefreshCollStmt": "ALTER DATABASE",
	"AlterRoleStmt":                "ALTER ROLE",
	"AlterRoleSetStmt":             "ALTER ROLE",
	"AlterDomainStmt":              "ALTER DOMAIN",
	"AlterTypeStmt":                "ALTER TYPE",
	"AlterEnumStmt":                "ALTER TYPE",
	"AlterCollationStmt":           "ALTER COLLATION",
	"AlterDefaultPrivilegesStmt":   "ALTER DEFAULT PRIVILEGES",
	"AlterEventTrigStmt":           "ALTER EVENT TRIGGER",
	"AlterPolicyStmt":              "ALTER POLICY",
	"AlterStatsStmt":               "ALTER STATISTICS",
	"AlterExtensionStmt":           "ALTER EXTENSION",
	"AlterExtensionContentsStmt":   "ALTER EXTENSION",
	"AlterTableSpaceOptionsStmt":   "ALTER TABLESPACE",
	"AlterFdwStmt":                 "ALTER FOREIGN DATA WRAPPER",
	"AlterForeignServerStmt":       "ALTER SERVER",
	"AlterUserMappingStmt":         "ALTER USER MAPPING",
	"AlterOperatorStmt":            "ALTER OPERATOR",
	"AlterOpFamilyStmt":            "ALTER OPERATOR FAMILY",
	"AlterTSDictionaryStmt":        "ALTER TEXT SEARCH DICTIONARY",
	"AlterTSConfigurationStmt":     "ALTER TEXT SEARCH CONFIGURATION",
	"AlterPublicationStmt":         "ALTER PUBLICATION",
	"AlterSubscriptionStmt":        "ALTER SUBSCRIPTION",

	"DropdbStmt":           "DROP DATABASE",
	"DropRoleStmt":         "DROP ROLE",
	"DropOwnedStmt":        "DROP OWNED",
	"DropTableSpaceStmt":   "DROP TABLESPACE",
	"DropUserMappingStmt":  "DROP USER MAPPING",
	"DropSubscriptionStmt": "DROP SUBSCRIPTION",
}
