// Package datetime implements PostgreSQL's calendar, time zones, and the text forms of its date and time types.
//
// A date is days since 2000-01-01, a timestamp is microseconds since that midnight, and a time is microseconds since
// midnight, all held in an int64. The infinities are the extremes of the type's width on the wire.
package datetime

// Interval keeps months, days and microseconds apart, because their lengths depend on what they are added to.
type Interval struct {
	Micros int64
	Days   int32
	Months int32
}

// Settings is what a session contributes to reading, writing and computing with dates. The zero value is PostgreSQL's
// default, in UTC.
type Settings struct {
	Zone          *Zone // nil is UTC
	DateStyle     DateStyle
	DateOrder     DateOrder
	IntervalStyle IntervalStyle
	Now           int64 // the transaction's start, as a timestamp
}

// DateStyle is the output half of the DateStyle setting.
type DateStyle uint8

const (
	ISO DateStyle = iota
	SQL
	Postgres
	German
)

// DateOrder is the half of the DateStyle setting that says how to read 01/02/03.
type DateOrder uint8

const (
	MDY DateOrder = iota
	DMY
	YMD
)

// IntervalStyle is the IntervalStyle setting.
type IntervalStyle uint8

const (
	IntervalPostgres IntervalStyle = iota
	IntervalPostgresVerbose
	IntervalSQLStandard
	IntervalISO8601
)
