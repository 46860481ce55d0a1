package bind

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

// Set is SET or RESET of one setting. Special spellings, such as SET TIME ZONE, arrive under the setting's name.
type Set struct {
	Name        string
	Values      []string // none for DEFAULT and RESET
	Local       bool
	FromCurrent bool
	Reset       bool // spelled RESET
}

// SetTransaction is SET TRANSACTION, or SET SESSION CHARACTERISTICS AS TRANSACTION.
type SetTransaction struct {
	Modes   []TransactionMode
	Session bool
	Local   bool
}

type ResetAll struct{}

type Show struct{ Name string }

// All reports whether the statement is SHOW ALL.
func (s Show) All() bool { return strings.EqualFold(s.Name, "all") }

func (s Set) Tag() string {
	if s.Reset {
		return "RESET"
	}
	return "SET"
}

func (SetTransaction) Tag() string { return "SET" }

func (ResetAll) Tag() string { return "RESET" }

func (Show) Tag() string { return "SHOW" }

func setUtility(node *pg.VariableSetStmt) (Utility, error) {
	switch {
	case node.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		return ResetAll{}, nil
	case node.Kind == pg.VariableSetKind_VAR_SET_MULTI && node.Name == "TRANSACTION SNAPSHOT":
		return nil, pgerr.Unsupported("SET TRANSACTION SNAPSHOT").WithHint("Set pgsmj.snapshots, which has one for each source.")
	case node.Kind == pg.VariableSetKind_VAR_SET_MULTI:
		session := node.Name == "SESSION CHARACTERISTICS"
		return SetTransaction{Modes: transactionModes(node.Args), Session: session, Local: node.IsLocal}, nil
	}
	set := Set{
		Name:        node.Name,
		Local:       node.IsLocal,
		FromCurrent: node.Kind == pg.VariableSetKind_VAR_SET_CURRENT,
		Reset:       node.Kind == pg.VariableSetKind_VAR_RESET,
	}
	for _, argument := range node.Args {
		if parameter := argument.GetParamRef(); parameter != nil { // the library's grammar is laxer here
			return nil, pgerr.New(pgerr.SyntaxError, `syntax error at or near "$%d"`, parameter.Number).
				At(parameter.Location)
		}
		text := settingText(argument)
		if strings.EqualFold(node.Name, "search_path") && argument.GetAConst().GetSval() != nil {
			text = algebra.QuoteName(text)
		}
		set.Values = append(set.Values, text)
	}
	return set, nil
}

// settingText writes a constant as it would stand in a configuration file.
func settingText(node *pg.Node) string {
	if cast := node.GetTypeCast(); cast != nil {
		return "INTERVAL '" + zoneIntervalText(cast) + "'"
	}
	switch constant := node.GetAConst().GetVal().(type) {
	case *pg.A_Const_Ival:
		return strconv.Itoa(int(constant.Ival.Ival))
	case *pg.A_Const_Fval:
		return constant.Fval.Fval
	default:
		return node.GetAConst().GetSval().GetSval()
	}
}

// zoneIntervalText reads SET TIME ZONE INTERVAL '2' HOUR, where the last field named is the unit of a bare number.
func zoneIntervalText(cast *pg.TypeCast) string {
	const hour, minute = 1 << 10, 1 << 11 // bits of an interval's type modifier
	text := cast.Arg.GetAConst().GetSval().GetSval()
	if _, err := strconv.Atoi(text); err != nil || len(cast.TypeName.Typmods) != 1 {
		return text
	}
	switch cast.TypeName.Typmods[0].GetAConst().GetIval().GetIval() {
	case hour:
		return text + " hours"
	case hour | minute:
		return text + " minutes"
	default:
		return text
	}
}
