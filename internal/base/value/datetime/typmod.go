package datetime

import "pgsmj/internal/base/pgerr"

// fieldMask is the set of fields in a qualifier such as DAY TO SECOND, with the bits that PostgreSQL's parser uses.
type fieldMask int32

const (
	maskMonth  fieldMask = 1 << 1
	maskYear   fieldMask = 1 << 2
	maskDay    fieldMask = 1 << 3
	maskHour   fieldMask = 1 << 10
	maskMinute fieldMask = 1 << 11
	maskSecond fieldMask = 1 << 12
	maskAll    fieldMask = 0x7fff
)

// An interval's modifier has the mask in its upper half and the precision, or this, in its lower.
const anyPrecision = 0xffff

var errIntervalTypmod = pgerr.New(pgerr.InvalidParameterValue, "invalid INTERVAL type modifier")

// IntervalTypmod packs the parser's two modifiers of an interval type. The precision is -1 if there is none.
func IntervalTypmod(mask, precision int32) (int32, error) {
	switch {
	case !fieldMask(mask).valid():
		return 0, errIntervalTypmod
	case precision < -1:
		return 0, pgerr.New(pgerr.InvalidParameterValue, "INTERVAL(%d) precision must not be negative", precision)
	case precision >= 0:
		return mask<<16 | min(precision, maxPrecision), nil
	case fieldMask(mask) == maskAll:
		return -1, nil
	default:
		return mask<<16 | anyPrecision, nil
	}
}

func (m fieldMask) valid() bool {
	switch m {
	case maskAll, maskYear, maskMonth, maskDay, maskHour, maskMinute, maskSecond, maskYear | maskMonth,
		maskDay | maskHour, maskDay | maskHour | maskMinute, maskDay | maskHour | maskMinute | maskSecond,
		maskHour | maskMinute, maskHour | maskMinute | maskSecond, maskMinute | maskSecond:
		return true
	}
	return false
}

// lastUnit returns the smallest field.
func (m fieldMask) lastUnit() unit {
	switch {
	case m&maskSecond != 0:
		return second
	case m&maskMinute != 0:
		return minute
	case m&maskHour != 0:
		return hour
	case m&maskDay != 0:
		return day
	case m&maskMonth != 0:
		return month
	}
	return year
}

func maskOf(typmod int32) fieldMask {
	if typmod < 0 {
		return maskAll
	}
	return fieldMask(typmod >> 16)
}

// WithTypmod drops the fields that are smaller than the modifier's last, and rounds to its precision.
func (iv Interval) WithTypmod(typmod int32) (Interval, error) {
	if typmod < 0 || !iv.IsFinite() {
		return iv, nil
	}
	if !maskOf(typmod).valid() {
		return iv, pgerr.New(pgerr.InternalError, "unrecognized interval typmod: %d", typmod)
	}
	if last := maskOf(typmod).lastUnit(); last != second {
		iv = iv.truncate(last)
	}
	precision := typmod & anyPrecision
	if precision == anyPrecision {
		return iv, nil
	}
	if precision > maxPrecision {
		return iv, errPrecision("interval", precision)
	}
	var c checked
	iv.Micros = c.round(iv.Micros, precision)
	return c.interval(iv)
}

// RoundTimestamp applies a timestamp's modifier, which is its precision.
func RoundTimestamp(ts int64, typmod int32) (int64, error) {
	switch {
	case typmod == -1 || !IsFiniteTimestamp(ts):
		return ts, nil
	case typmod < 0 || typmod > maxPrecision:
		return 0, errPrecision("timestamp", typmod)
	}
	return new(checked).round(ts, typmod), nil
}

// RoundTime applies a time's modifier, which is its precision.
func RoundTime(clock int64, typmod int32) int64 {
	if typmod < 0 || typmod > maxPrecision {
		return clock
	}
	return new(checked).round(clock, typmod)
}

// round keeps so many digits after the seconds, with halves going away from zero.
func (c *checked) round(micros int64, precision int32) int64 {
	step := [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}[precision]
	half := step / 2
	if micros < 0 {
		half = -half
	}
	return c.add(micros, half) / step * step
}

func errPrecision(typeName string, precision int32) error {
	return pgerr.New(pgerr.InvalidParameterValue, "%s(%d) precision must be between 0 and 6", typeName, precision)
}
