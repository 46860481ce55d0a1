package longsql

import (
	"testing"

	"pgsmj/internal/compile/bind"
)

func TestShapesParseAndGrow(t *testing.T) {
	tables := Tables{A: "a.t", B: "b.t"}
	for _, shape := range Shapes {
		short, long := shape.Write(tables, 2), shape.Write(tables, 20)
		if statements, err := bind.Parse(long); err != nil || len(statements) != 1 || len(long) <= len(short) {
			t.Errorf("%s: %v in %s", shape.Name, err, long)
		}
	}
}
