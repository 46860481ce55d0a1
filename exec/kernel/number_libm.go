package kernel

// Go's math package and C's often differ in the last digit. PostgreSQL uses C's, so these kernels do too, a batch per
// call. They compute first and then judge the arguments, since libm does not trap.

/*
#cgo LDFLAGS: -lm
#cgo noescape map_unary
#cgo nocallback map_unary
#cgo noescape map_binary
#cgo nocallback map_binary
#include <math.h>
#include <stdint.h>

typedef double (*unary_function)(double);
typedef double (*binary_function)(double, double);

static void map_unary(unary_function f, const double *a, double *out, const int32_t *rows, size_t n) {
	for (size_t i = 0; i < n; i++) out[rows[i]] = f(a[rows[i]]);
}

static void map_binary(binary_function f, const double *a, const double *b, double *out, const int32_t *rows, size_t n) {
	for (size_t i = 0; i < n; i++) out[rows[i]] = f(a[rows[i]], b[rows[i]]);
}

static double cot(double x) { return 1 / tan(x); }

// cgo takes a function's address by redeclaring it, which compilers warn of for the ones that they know.
#define UNARY(f) static unary_function f##_address(void) { return f; }
#define BINARY(f) static binary_function f##_address(void) { return f; }
UNARY(cbrt) UNARY(exp) UNARY(log) UNARY(log10) BINARY(pow)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(cot) UNARY(asin) UNARY(acos) UNARY(atan) BINARY(atan2)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(erf) UNARY(erfc)
*/
import "C"

import (
	"math"
	"unsafe"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

var errOutsideDomain = pgerr.New(pgerr.NumericValueOutOfRange, "input is out of range")

func init() {
	register(libmUnary(C.cbrt_address(), checkDomain), "cbrt(float8)", "||/(float8)")
	register(libmUnary(C.exp_address(), checkExp), "exp(float8)")
	register(libmUnary(C.log_address(), checkLogarithm), "ln(float8)")
	register(libmUnary(C.log10_address(), checkLogarithm), "log(float8)", "log10(float8)")
	register(libmBinary(C.pow_address(), checkPower), "^(float8,float8)", "pow(float8,float8)", "power(float8,float8)")
	register(libmBinary(C.atan2_address(), func(_, _, _ float64) error { return nil }), "atan2(float8,float8)")
	for name, f := range map[string]C.unary_function{
		"sin": C.sin_address(), "cos": C.cos_address(), "tan": C.tan_address(), "cot": C.cot_address(),
		"asin": C.asin_address(), "acos": C.acos_address(), "atan": C.atan_address(),
		"sinh": C.sinh_address(), "cosh": C.cosh_address(), "tanh": C.tanh_address(),
		"asinh": C.asinh_address(), "acosh": C.acosh_address(), "atanh": C.atanh_address(),
		"erf": C.erf_address(), "erfc": C.erfc_address(),
	} {
		register(libmUnary(f, checkDomain), name+"(float8)")
	}
}

func libmUnary(f C.unary_function, check func(a, result float64) error) Factory {
	return func(*Site) (Kernel, error) {
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			C.map_unary(f, cDoubles(args[0]), cDoubles(out), cRows(rows), C.size_t(len(rows)))
			for _, row := range rows {
				if err := check(args[0].Floats[row], out.Floats[row]); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

func libmBinary(f C.binary_function, check func(a, b, result float64) error) Factory {
	return func(*Site) (Kernel, error) {
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			a, b := args[0], args[1]
			C.map_binary(f, cDoubles(a), cDoubles(b), cDoubles(out), cRows(rows), C.size_t(len(rows)))
			for _, row := range rows {
				if err := check(a.Floats[row], b.Floats[row], out.Floats[row]); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

func cDoubles(v *value.Vector) *C.double { return (*C.double)(unsafe.SliceData(v.Floats)) }

func cRows(rows []int32) *C.int32_t { return (*C.int32_t)(unsafe.SliceData(rows)) }

// checkDomain relies on libm answering NaN where a function is undefined.
func checkDomain(a, result float64) error {
	if math.IsNaN(result) && !math.IsNaN(a) {
		return errOutsideDomain
	}
	return nil
}

func checkExp(a, result float64) error { return floatRangeError(result, isInfinite(a), isInfinite(a)) }

func checkLogarithm(a, _ float64) error {
	switch {
	case a == 0:
		return numeric.ErrLogOfZero
	case a < 0:
		return numeric.ErrLogOfNegative
	}
	return nil
}

func checkPower(base, exponent, result float64) error {
	switch {
	case base == 0 && exponent < 0:
		return numeric.ErrPowerOfZero
	case base < 0 && math.Floor(exponent) < exponent:
		return numeric.ErrComplexPower
	}
	limit := isInfinite(base) || isInfinite(exponent)
	return floatRangeError(result, limit, limit || base == 0)
}
