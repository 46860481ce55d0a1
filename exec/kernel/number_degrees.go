package kernel

// Trigonometry in degrees is exact at the angles where the answer is rational, such as sind(30). PostgreSQL gets that by dividing by
// the C library's own result at such an angle, and so do these kernels.

/*
#cgo LDFLAGS: -lm
#include <math.h>

static double sine(double x) { return sin(x); }
static double cosine(double x) { return cos(x); }
static double arcsine(double x) { return asin(x); }
static double arccosine(double x) { return acos(x); }
static double arctangent(double x) { return atan(x); }
static double direction(double y, double x) { return atan2(y, x); }
*/
import "C"

import "math"

func init() {
	register(ofAngle(func(a foldedAngle) float64 { return a.sineSign * a.sine() }), "sind(float8)")
	register(ofAngle(func(a foldedAngle) float64 { return a.cosineSign * a.cosine() }), "cosd(float8)")
	register(ofAngle(func(a foldedAngle) float64 { return a.signedRatio(a.sine() / a.cosine() / tangentOf45) }), "tand(float8)")
	register(ofAngle(func(a foldedAngle) float64 { return a.signedRatio(a.cosine() / a.sine() / cotangentOf45) }), "cotd(float8)")
	register(ofRatio(func(x float64) float64 { return math.Copysign(arcsineDegrees(math.Abs(x)), x) }), "asind(float8)")
	register(ofRatio(arccosineDegrees), "acosd(float8)")
	register(totalFloat(func(x float64) float64 { return float64(C.arctangent(C.double(x))) / arctangentOfOne * 45 }), "atand(float8)")
	register(binary(func(y, x float64) (float64, error) {
		return float64(C.direction(C.double(y), C.double(x))) / arctangentOfOne * 45, nil
	}), "atan2d(float8,float8)")
}

func rawSine(degrees float64) float64 { return float64(C.sine(C.double(degrees * radiansPerDegree))) }

func rawVersine(degrees float64) float64 {
	return 1 - float64(C.cosine(C.double(degrees*radiansPerDegree)))
}

var (
	sineOf30, versineOf60 = rawSine(30), rawVersine(60)
	eighthTurn            = foldedAngle{degrees: 45}
	tangentOf45           = eighthTurn.sine() / eighthTurn.cosine()
	cotangentOf45         = eighthTurn.cosine() / eighthTurn.sine()
	arcsineOfHalf         = float64(C.arcsine(0.5))
	arccosineOfHalf       = float64(C.arccosine(0.5))
	arctangentOfOne       = float64(C.arctangent(1))
)

// foldedAngle is an angle from 0 to 90 degrees, with the signs of the quadrant that it came from.
type foldedAngle struct{ degrees, sineSign, cosineSign float64 }

func ofAngle(f func(foldedAngle) float64) Factory {
	return unary(func(degrees float64) (float64, error) {
		switch {
		case math.IsNaN(degrees):
			return degrees, nil
		case isInfinite(degrees):
			return 0, errOutsideDomain
		}
		a := foldedAngle{math.Mod(degrees, 360), 1, 1}
		if a.degrees < 0 {
			a.degrees, a.sineSign = -a.degrees, -1
		}
		if a.degrees > 180 {
			a.degrees, a.sineSign = 360-a.degrees, -a.sineSign
		}
		if a.degrees > 90 {
			a.degrees, a.cosineSign = 180-a.degrees, -1
		}
		return f(a), nil
	})
}

func (a foldedAngle) sine() float64 {
	if a.degrees <= 30 {
		return rawSine(a.degrees) / sineOf30 / 2
	}
	return 1 - rawVersine(90-a.degrees)/versineOf60/2
}

func (a foldedAngle) cosine() float64 {
	if a.degrees <= 60 {
		return 1 - rawVersine(a.degrees)/versineOf60/2
	}
	return rawSine(90-a.degrees) / sineOf30 / 2
}

// signedRatio gives a tangent or a cotangent its sign, which a zero does not have.
func (a foldedAngle) signedRatio(ratio float64) float64 {
	if ratio == 0 {
		return 0
	}
	return a.sineSign * a.cosineSign * ratio
}

func ofRatio(f func(float64) float64) Factory {
	return unary(func(x float64) (float64, error) {
		switch {
		case math.IsNaN(x):
			return x, nil
		case math.Abs(x) > 1:
			return 0, errOutsideDomain
		}
		return f(x), nil
	})
}

// arcsineDegrees is for an x that is not negative. The conversions keep a product from being fused with a sum.
func arcsineDegrees(x float64) float64 {
	if x <= 0.5 {
		return float64(float64(C.arcsine(C.double(x))) / arcsineOfHalf * 30)
	}
	return 90 - arccosineDegrees(x)
}

func arccosineDegrees(x float64) float64 {
	switch {
	case x < 0:
		return 90 + arcsineDegrees(-x)
	case x <= 0.5:
		return 90 - arcsineDegrees(x)
	}
	return float64(float64(C.arccosine(C.double(x))) / arccosineOfHalf * 60)
}
