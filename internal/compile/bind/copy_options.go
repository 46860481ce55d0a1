package bind

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/copyformat"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// readOptions returns the options by name. Those that list columns are left for force, once the columns are known.
func (t *Transfer) readOptions(node *pg.CopyStmt) map[string]*pg.DefElem {
	given := map[string]*pg.DefElem{}
	var markers copyformat.Markers
	var freeze bool
	for _, item := range node.Options {
		option := item.GetDefElem()
		if given[option.Defname] != nil {
			failAt(option.Location, pgerr.SyntaxError, "conflicting or redundant options")
		}
		given[option.Defname] = option
		switch option.Defname {
		case "format":
			t.Format = copyformat.Format(copyChoice(option, "format", func(s string) string { return s }, "text", "csv", "binary"))
		case "freeze": // Rows of a temporary table have nothing to freeze.
			freeze = optionBoolean(option, "")
		case "delimiter":
			markers.Delimiter = new(optionText(option))
		case "null":
			markers.Null = new(optionText(option))
		case "default":
			markers.Default = new(optionText(option))
		case "quote":
			markers.Quote = new(optionText(option))
		case "escape":
			markers.Escape = new(optionText(option))
		case "header":
			t.Header = copyHeader(option, node.IsFrom)
		case "force_quote", "force_not_null", "force_null":
			if option.Arg.GetAStar() == nil && option.Arg.GetList() == nil {
				failAt(option.Location, pgerr.InvalidParameterValue,
					`argument to option "%s" must be a list of column names`, option.Defname)
			}
		case "encoding":
			t.Encoding, t.NamesEncoding = copyEncoding(option), true
		case "on_error":
			optionText(option)
			if !node.IsFrom {
				failAt(option.Location, pgerr.InvalidParameterValue, "COPY ON_ERROR cannot be used with COPY TO")
			}
			t.SkipsErrors = copyChoice(option, "ON_ERROR", strings.ToLower, "stop", "ignore") == 1
		case "log_verbosity":
			t.Verbose = copyChoice(option, "LOG_VERBOSITY", strings.ToLower, "default", "verbose") == 1
		default:
			failAt(option.Location, pgerr.SyntaxError, `option "%s" not recognized`, option.Defname)
		}
	}
	if t.Format == copyformat.Binary {
		t.NamesEncoding = false // The option does not reach the text inside binary values.
		if t.SkipsErrors {
			failAt(algebra.Nowhere, pgerr.SyntaxError, "only ON_ERROR STOP is allowed in BINARY mode")
		}
	}
	check(t.SetMarkers(markers), algebra.Nowhere)
	if !freeze {
		delete(given, "freeze")
	}
	t.checkDirection(given, node.IsFrom)
	return given
}

func (t *Transfer) checkDirection(given map[string]*pg.DefElem, from bool) {
	direction := "TO"
	if from {
		direction = "FROM"
	}
	for _, rule := range []struct {
		option    string
		csv, from bool
		code      pgerr.Code
	}{
		{"force_quote", true, false, pgerr.FeatureNotSupported},
		{"force_not_null", true, true, pgerr.InvalidParameterValue},
		{"force_null", true, true, pgerr.InvalidParameterValue},
		{"freeze", false, true, pgerr.InvalidParameterValue},
		{"default", false, true, pgerr.FeatureNotSupported},
	} {
		switch name := strings.ToUpper(rule.option); {
		case given[rule.option] == nil:
		case rule.csv && t.Format != copyformat.CSV:
			failAt(algebra.Nowhere, pgerr.FeatureNotSupported, "COPY %s requires CSV mode", name)
		case rule.from != from:
			failAt(algebra.Nowhere, rule.code, "COPY %s cannot be used with COPY %s", name, direction)
		}
	}
}

// force marks the columns that an option lists, if it was given.
func (b *binder) force(t *Transfer, option *pg.DefElem, mark func(*copyformat.Column)) {
	if option.GetArg().GetAStar() != nil {
		for i := range t.Columns {
			mark(&t.Columns[i])
		}
		return
	}
	copied := lists.Map(t.Columns, func(c copyformat.Column) field { return field{name: c.Name} })
	list := lists.Map(names(option.GetArg().GetList().GetItems()), func(name string) string { return b.spelling(copied, name) })
	if t.Table != nil {
		b.copiedAttributes(t.Table, list)
	}
	for n, name := range list {
		i := slices.IndexFunc(t.Columns, func(c copyformat.Column) bool { return c.Name == name })
		switch {
		case i < 0 && t.Table != nil:
			failAt(algebra.Nowhere, pgerr.InvalidColumnReference,
				`%s column "%s" not referenced by COPY`, strings.ToUpper(option.Defname), name)
		case i < 0:
			failAt(algebra.Nowhere, pgerr.UndefinedColumn, `column "%s" does not exist`, name)
		case slices.Contains(list[:n], name):
			failAt(algebra.Nowhere, pgerr.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		mark(&t.Columns[i])
	}
}

func optionText(option *pg.DefElem) string {
	switch arg := option.Arg.GetNode().(type) {
	case *pg.Node_String_:
		return arg.String_.Sval
	case *pg.Node_Integer:
		return strconv.Itoa(int(arg.Integer.Ival))
	case *pg.Node_Float:
		return arg.Float.Fval
	case *pg.Node_Boolean:
		return strconv.FormatBool(arg.Boolean.Boolval)
	case *pg.Node_List:
		return strings.Join(names(arg.List.Items), ".")
	case *pg.Node_AStar:
		return "*"
	default:
		failAt(algebra.Nowhere, pgerr.SyntaxError, "%s requires a parameter", option.Defname)
		return ""
	}
}

// copyChoice returns the index of the option's value among the choices.
func copyChoice(option *pg.DefElem, title string, fold func(string) string, choices ...string) int {
	i := slices.Index(choices, fold(optionText(option)))
	if i < 0 {
		failAt(option.Location, pgerr.InvalidParameterValue, `COPY %s "%s" not recognized`, title, optionText(option))
	}
	return i
}

// optionBoolean reads an option of COPY or EXPLAIN. If that is no truth value, it fails with a message that ends in orElse.
func optionBoolean(option *pg.DefElem, orElse string) bool {
	if option.Arg == nil {
		return true
	}
	text, isNumber := strings.ToLower(optionText(option)), option.Arg.GetInteger() != nil
	isTrue := text == "true" || text == "on" || isNumber && text == "1"
	if isFalse := text == "false" || text == "off" || isNumber && text == "0"; !isTrue && !isFalse {
		failAt(algebra.Nowhere, pgerr.SyntaxError, "%s requires a Boolean value%s", option.Defname, orElse)
	}
	return isTrue
}

func copyHeader(option *pg.DefElem, from bool) copyformat.Header {
	switch {
	case option.Arg != nil && strings.EqualFold(optionText(option), "match"):
		if !from {
			failAt(algebra.Nowhere, pgerr.FeatureNotSupported, `cannot use "%s" with HEADER in COPY TO`, optionText(option))
		}
		return copyformat.MatchHeader
	case optionBoolean(option, ` or "match"`):
		return copyformat.AnyHeader
	default:
		return copyformat.NoHeader
	}
}

func copyEncoding(option *pg.DefElem) *charset.Encoding {
	encoding, proper, err := charset.Lookup(optionText(option))
	check(err, option.Location)
	if proper == "" {
		failAt(option.Location, pgerr.InvalidParameterValue, `argument to option "encoding" must be a valid encoding name`)
	}
	return encoding
}
