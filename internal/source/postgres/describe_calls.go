package postgres

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// Two sources define a function alike only if its text is the same, and so is that of all that it calls. PostgreSQL does not
// record what most functions call, so every name in the text counts as a call of whatever has that name. A type or a collation counts
// as a function too, whose text is its definition. That is also how two sources' domains are compared.

var (
	word         = regexp.MustCompile(`[\pL\pN_$]+`)
	operatorName = regexp.MustCompile("[-+*/<>=~!@#%^&|`?]+")
	typeOfTable  = regexp.MustCompile(`%\s*(?:row)?type\b`)
	fromItem     = regexp.MustCompile(`\b(?:from|join|table)[\s(]+(?:only\s+)?(?:"?[\pL\pN_$]+"?\.)?"?([\pL\pN_$]+)`)
)

// callGraph says what each of a source's functions may call.
type callGraph struct {
	named  map[string][]*functionInfo // by the lower-case name of a function, or of an operator that it implements
	tables func() map[string]bool     // by lower-case name
	direct map[*functionInfo]mentions
	types  map[value.OID]*functionInfo // the definitions of the source's own
}

// mentions is what one function's text names.
type mentions struct {
	functions  []*functionInfo
	readsTable bool
}

// newCallGraph is given the outlines of the tables that info does not have.
func newCallGraph(info *databaseInfo, outlines []*algebra.Table) *callGraph {
	g := &callGraph{named: map[string][]*functionInfo{}, direct: map[*functionInfo]mentions{}}
	byOID := map[value.OID]*functionInfo{}
	for i := range info.OwnFunctions {
		f := &info.OwnFunctions[i]
		name := strings.ToLower(f.Name)
		byOID[f.OID], g.named[name] = f, append(g.named[name], f)
	}
	for _, operator := range info.Operators {
		if f := byOID[operator.Function]; f != nil {
			g.named[operator.Name] = append(g.named[operator.Name], f)
		}
	}
	g.tables = sync.OnceValue(func() map[string]bool { // There may be very many, and few functions read any.
		names := make(map[string]bool, len(info.Tables)+len(outlines))
		for _, table := range info.Tables {
			names[strings.ToLower(table.Name)] = true
		}
		for _, table := range outlines {
			names[strings.ToLower(table.Name)] = true
		}
		return names
	})
	for _, c := range info.Collations {
		if c.Schema != "pg_catalog" {
			g.define(c.Name, fmt.Sprintf("%q %t", []string{c.Provider, c.Locale, c.Ctype, c.Rules}, c.Deterministic))
		}
	}
	g.defineTypes(info.Types)
	return g
}

func (g *callGraph) define(name, text string) *functionInfo {
	f := &functionInfo{Name: name, Body: text, Volatility: string(algebra.Immutable)}
	key := strings.ToLower(name)
	g.named[key] = append(g.named[key], f)
	return f
}

func (g *callGraph) defineTypes(types []typeInfo) {
	names := map[value.OID]string{}
	for _, t := range types {
		names[t.OID] = t.Name
	}
	g.types = map[value.OID]*functionInfo{}
	for _, t := range types {
		if t.OID < value.FirstUserOID {
			continue
		}
		text := fmt.Sprintf("%s %s %s %d %q", names[t.ArrayOf], names[t.Element], names[t.Base], t.Typmod, t.Labels)
		for _, field := range t.Fields {
			text += fmt.Sprintf(" %q %s %d", field.Name, names[field.Type], field.Typmod)
		}
		if t.Domain != nil {
			checks := lists.Map(t.Domain.Checks, func(check *algebra.Constraint) string { return check.Definition })
			slices.Sort(checks)
			text += fmt.Sprint(" ", t.Domain.NotNull, checks)
		}
		g.types[t.OID] = g.define(t.Name, text)
	}
}

// digest returns text that two sources' functions share only if they behave alike. It is empty for a function that may depend on
// its own database's rows.
func (g *callGraph) digest(f *functionInfo) string {
	reached := []*functionInfo{f}
	var texts []string
	for i := 0; i < len(reached); i++ {
		next := reached[i]
		mentioned := g.mentionsOf(next)
		if next.Volatility != string(algebra.Immutable) || mentioned.readsTable {
			return ""
		}
		texts = append(texts, fmt.Sprintf("%q %q %q", next.Name, next.Defaults, next.Body))
		for _, callee := range mentioned.functions {
			if callee.Extension == "" && !slices.Contains(reached, callee) {
				reached = append(reached, callee)
			}
		}
	}
	slices.Sort(texts[1:])
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(texts, "\n"))))
}

func (g *callGraph) mentionsOf(f *functionInfo) mentions {
	if known, found := g.direct[f]; found {
		return known
	}
	var found mentions
	text := strings.ToLower(f.Body + " " + f.Defaults)
	for _, name := range slices.Concat(word.FindAllString(text, -1), operatorName.FindAllString(text, -1)) {
		found.functions = append(found.functions, g.named[name]...)
	}
	for _, p := range append(slices.Clip(f.Parameters), parameterInfo{Type: f.Result}) {
		if t := g.types[p.Type]; t != nil {
			found.functions = append(found.functions, t)
		}
	}
	found.readsTable = typeOfTable.MatchString(text)
	for _, item := range fromItem.FindAllStringSubmatch(text, -1) {
		found.readsTable = found.readsTable || g.tables()[item[1]]
	}
	g.direct[f] = found
	return found
}
