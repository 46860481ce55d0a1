package kernel

import (
	"math"

	"pgsmj/internal/base/pgerr"
)

// integerType computes in int64, and checks that the result fits one of the integer types.
type integerType struct {
	name       string
	bits       uint
	outOfRange error
}

var (
	int2Type = &integerType{"int2", 16, pgerr.New(pgerr.NumericValueOutOfRange, "smallint out of range")}
	int4Type = &integerType{"int4", 32, pgerr.New(pgerr.NumericValueOutOfRange, "integer out of range")}
	int8Type = &integerType{"int8", 64, pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range")}

	integerTypes = []*integerType{int2Type, int4Type, int8Type}

	errZeroDivisor = pgerr.New(pgerr.DivisionByZero, "division by zero")
)

func init() {
	registerIntComparisons("oid,oid")
	for _, left := range integerTypes {
		left.registerOwn()
		for _, right := range integerTypes {
			pair, result := left.name+","+right.name, left
			if right.bits > left.bits {
				result = right
			}
			registerIntComparisons(pair)
			register(binary(result.add), "+("+pair+")")
			register(binary(result.subtract), "-("+pair+")")
			register(binary(result.multiply), "*("+pair+")")
			register(binary(result.divide), "/("+pair+")")
		}
	}
	for _, t := range []*integerType{int4Type, int8Type} {
		register(binary(t.gcd), "gcd("+t.name+","+t.name+")")
		register(binary(t.lcm), "lcm("+t.name+","+t.name+")")
	}
}

// registerOwn adds what does not mix integer types.
func (t *integerType) registerOwn() {
	one, two, shift := "("+t.name+")", "("+t.name+","+t.name+")", "("+t.name+",int4)"
	register(unary(sameNumber[int64]), "+"+one)
	register(unary(t.negate), "-"+one)
	register(unary(t.abs), "@"+one, "abs"+one)
	register(binary(integerModulo), "%"+two, "mod"+two)
	register(unary(func(a int64) (int64, error) { return ^a, nil }), "~"+one)
	register(binary(func(a, b int64) (int64, error) { return a & b, nil }), "&"+two)
	register(binary(func(a, b int64) (int64, error) { return a | b, nil }), "|"+two)
	register(binary(func(a, b int64) (int64, error) { return a ^ b, nil }), "#"+two)

	// PostgreSQL leaves the count to the processor, which wraps it at the width of a register.
	countMask := int64(max(t.bits, 32) - 1)
	register(binary(func(a, n int64) (int64, error) { return t.wrap(a << (n & countMask)), nil }), "<<"+shift)
	register(binary(func(a, n int64) (int64, error) { return a >> (n & countMask), nil }), ">>"+shift)
}

// wrap drops the bits of i that the type has no room for.
func (t *integerType) wrap(i int64) int64 {
	excess := (64 - t.bits) % 64
	return i << excess >> excess
}

// checked returns i if it fits the type, and int64 did not overflow on the way to it.
func (t *integerType) checked(i int64, overflowed bool) (int64, error) {
	if overflowed || t.wrap(i) != i {
		return 0, t.outOfRange
	}
	return i, nil
}

func (t *integerType) add(a, b int64) (int64, error) {
	sum := a + b
	return t.checked(sum, (sum^a)&(sum^b) < 0)
}

func (t *integerType) subtract(a, b int64) (int64, error) {
	difference := a - b
	return t.checked(difference, (a^b)&(a^difference) < 0)
}

func (t *integerType) multiply(a, b int64) (int64, error) {
	product := a * b
	if a == int64(int32(a)) && b == int64(int32(b)) { // spares the usual case a division
		return t.checked(product, false)
	}
	return t.checked(product, a != 0 && product/a != b || a == -1 && b == math.MinInt64)
}

func (t *integerType) divide(a, b int64) (int64, error) {
	if b == 0 {
		return 0, errZeroDivisor
	}
	return t.checked(a/b, a == math.MinInt64 && b == -1)
}

func integerModulo(a, b int64) (int64, error) {
	if b == 0 {
		return 0, errZeroDivisor
	}
	return a % b, nil
}

func (t *integerType) negate(a int64) (int64, error) { return t.subtract(0, a) }

func (t *integerType) abs(a int64) (int64, error) {
	if a < 0 {
		return t.negate(a)
	}
	return a, nil
}

func (t *integerType) gcd(a, b int64) (int64, error) {
	for b != 0 {
		a, b = b, a%b
	}
	return t.abs(a)
}

func (t *integerType) lcm(a, b int64) (int64, error) {
	if a == 0 || b == 0 {
		return 0, nil
	}
	divisor, err := t.gcd(a, b)
	if err != nil {
		return 0, err
	}
	multiple, err := t.multiply(a/divisor, b)
	if err != nil {
		return 0, err
	}
	return t.abs(multiple)
}
