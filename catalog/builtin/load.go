package builtin

import (
	"embed"
	"encoding/csv"
	"strconv"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

//go:embed *.csv
var files embed.FS

// rows returns a table's rows, without its header. The files are part of the program, so a fault in one is a bug.
func rows(name string) [][]string {
	file := must(files.Open(name))
	return must(csv.NewReader(file).ReadAll())[1:]
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func oid(text string) value.OID { return value.OID(must(strconv.ParseUint(text, 10, 32))) }

func load() *tables {
	t := &tables{
		typesByName: map[string]*value.Type{},
		typesByOID:  map[value.OID]*value.Type{},
		casts:       map[[2]*value.Type]Cast{},
		functions:   map[string][]*algebra.Function{},
		operators:   map[string][]*algebra.Function{},
		storage:     map[*value.Type]Storage{},
	}
	t.loadTypes()
	functions := t.loadFunctions()
	t.loadOperators(functions)
	t.loadCasts(functions)
	return t
}

func (t *tables) loadTypes() {
	for _, native := range value.NativeTypes() {
		t.typesByName[native.Name] = native
	}
	table := rows("types.csv")
	for _, row := range table {
		typ := t.typesByName[row[1]]
		if typ == nil {
			typ = &value.Type{OID: oid(row[0]), Schema: "pg_catalog", Name: row[1], SQLName: row[2]}
		}
		typ.Size, typ.Category = int16(must(strconv.ParseInt(row[3], 10, 16))), value.Category(row[4][0])
		typ.Preferred, typ.Collatable = strings.Contains(row[5], "p"), strings.Contains(row[5], "c")
		t.typesByName[typ.Name], t.typesByOID[typ.OID] = typ, typ
		code := strings.Fields(row[12])
		t.storage[typ] = Storage{
			Kind: row[8][0], ByValue: row[9] == "t", Alignment: row[10][0], Strategy: row[11][0],
			Input: oid(code[0]), Output: oid(code[1]), Receive: oid(code[2]), Send: oid(code[3]),
			ModifierIn: oid(code[4]), ModifierOut: oid(code[5]), Subscript: oid(code[6]),
		}
	}
	for _, row := range table {
		typ := t.typesByName[row[1]]
		typ.Element, typ.Array = t.typesByName[row[6]], t.typesByName[row[7]]
		switch {
		case typ.Category != value.ArrayCategory: // as for arrays of records whose fields are unknown
		case strings.HasPrefix(typ.Name, "_"):
			value.DefineArray(typ)
		default:
			value.DefineVector(typ)
		}
	}
	for _, typ := range t.typesByOID {
		if typ.Category == value.RangeCategory {
			value.DefineRange(typ)
		}
	}
	t.typesByName["box"].Delimiter = ';'
}

func (t *tables) typeList(names string) []*value.Type {
	return lists.Map(strings.Fields(names), func(name string) *value.Type { return t.typesByName[name] })
}

func (t *tables) loadFunctions() map[string]*algebra.Function {
	byOID := map[string]*algebra.Function{}
	for _, row := range rows("functions.csv") {
		flag := func(letter string) bool { return strings.Contains(row[7], letter) }
		f := &algebra.Function{
			OID: oid(row[0]), Name: row[1], Kind: algebra.FunctionKind(row[2][0]),
			Args: t.typeList(row[3]), Result: t.typesByName[row[4]], Variadic: t.typesByName[row[5]],
			Volatility: algebra.Volatility(row[6][0]),
			Strict:     flag("s"), ReturnsSet: flag("r"), Leakproof: flag("l"),
			OrderedSet: flag("o") || flag("h"), Hypothetical: flag("h"),
			ArgNames: strings.Fields(row[8]), Defaults: row[9],
		}
		for output := range strings.FieldsSeq(row[10]) {
			name, typeName, _ := strings.Cut(output, ":")
			f.Outputs = append(f.Outputs, value.Field{Name: name, Type: t.typesByName[typeName], Typmod: value.NoTypmod})
		}
		t.functions[f.Name] = append(t.functions[f.Name], f)
		byOID[row[0]] = f
	}
	return byOID
}

func (t *tables) loadOperators(functions map[string]*algebra.Function) {
	for _, row := range rows("operators.csv") {
		code := functions[row[3]]
		t.operators[row[0]] = append(t.operators[row[0]], &algebra.Function{
			OID: code.OID, Name: row[0], Kind: algebra.Operator, Args: t.typeList(row[1]), Result: t.typesByName[row[2]],
			Volatility: code.Volatility, Strict: code.Strict, Leakproof: code.Leakproof, Equality: row[4] == "e",
		})
	}
}

func (t *tables) loadCasts(functions map[string]*algebra.Function) {
	contexts := map[string]CastContext{"i": Implicit, "a": Assignment, "e": Explicit}
	for _, row := range rows("casts.csv") {
		from, to, f := t.typesByName[row[0]], t.typesByName[row[1]], functions[row[4]]
		if f != nil && len(f.Args) == 1 && f.Args[0] == from && f.Result == to {
			f.Cast = true
		}
		t.casts[[2]*value.Type{from, to}] = Cast{Context: contexts[row[2]], Function: f, ViaText: row[3] == "i"}
	}
}
