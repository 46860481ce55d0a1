package source

import "fmt"

// Severity is how much a Finding matters.
type Severity string

// The severities.
const (
	OK      Severity = "ok"
	Warning Severity = "warning"
	Failure Severity = "error"
)

// VerifyRemedy is what to do about a connection that leaves the machine unprotected.
const VerifyRemedy = "Add sslmode=verify-full, and sslrootcert if the system does not trust its CA."

// Finding is one line of what pgsmj check has to say, and what to do about it.
type Finding struct {
	Severity     Severity
	What, Remedy string
}

// Fine returns a finding that needs nothing done.
func Fine(format string, args ...any) Finding { return Finding{OK, fmt.Sprintf(format, args...), ""} }

// Warn returns a finding that pgsmj can run with.
func Warn(remedy, format string, args ...any) Finding {
	return Finding{Warning, fmt.Sprintf(format, args...), remedy}
}

// Fail returns a finding that queries would fail on.
func Fail(remedy, format string, args ...any) Finding {
	return Finding{Failure, fmt.Sprintf(format, args...), remedy}
}
