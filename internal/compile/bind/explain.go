package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/pgerr"
)

// Explain is EXPLAIN's options.
type Explain struct {
	Analyze, Verbose, Costs, Timing, Summary bool
	JSON                                     bool
}

func explainOptions(statement *pg.ExplainStmt) *Explain {
	given := map[string]bool{"costs": true}
	for _, node := range statement.Options {
		option := node.GetDefElem()
		switch option.Defname {
		case "analyze", "verbose", "costs", "timing", "summary", "buffers", "settings", "wal", "memory":
			given[option.Defname] = optionBoolean(option, "")
		case "format":
			switch word := strings.ToLower(optionText(option)); word {
			case "text", "json":
				given["json"] = word == "json"
			case "xml", "yaml":
				unsupported(option.Location, "EXPLAIN (FORMAT %s)", strings.ToUpper(word))
			default:
				failAt(option.Location, pgerr.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": "%s"`, word)
			}
		case "generic_plan", "serialize":
			unsupported(option.Location, "EXPLAIN (%s)", strings.ToUpper(option.Defname))
		default:
			failAt(option.Location, pgerr.SyntaxError, `unrecognized EXPLAIN option "%s"`, option.Defname)
		}
	}
	if given["timing"] && !given["analyze"] {
		fail(pgerr.New(pgerr.InvalidParameterValue, "EXPLAIN option TIMING requires ANALYZE"))
	}
	for _, name := range []string{"timing", "summary"} {
		if _, set := given[name]; !set {
			given[name] = given["analyze"]
		}
	}
	return &Explain{
		Analyze: given["analyze"], Verbose: given["verbose"], Costs: given["costs"],
		Timing: given["timing"], Summary: given["summary"], JSON: given["json"],
	}
}
