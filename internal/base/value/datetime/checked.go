package datetime

import "math"

// checked is arithmetic that remembers an overflow, so that a formula needs one test, at its end.
type checked struct {
	overflow bool
}

func (c *checked) require(ok bool) { c.overflow = c.overflow || !ok }

func (c *checked) add(a, b int64) int64 {
	c.require(a+b > a == (b > 0))
	return a + b
}

func (c *checked) sub(a, b int64) int64 {
	c.require(a-b < a == (b > 0))
	return a - b
}

// mul needs a positive scale.
func (c *checked) mul(n, scale int64) int64 {
	c.require(math.MinInt64/scale <= n && n <= math.MaxInt64/scale)
	return n * scale
}

func (c *checked) narrow(n int64) int32 {
	c.require(int64(int32(n)) == n)
	return int32(n)
}

func (c *checked) add32(a int32, b int64) int32 { return c.narrow(int64(a) + b) }

// truncate drops f's fraction.
func (c *checked) truncate(f float64) int64 {
	c.require(math.MinInt64 <= f && f < -math.MinInt64)
	return int64(f)
}

func (c *checked) truncate32(f float64) int32 {
	c.require(math.MinInt32 <= f && f < -math.MinInt32)
	return int32(f)
}
