// Package integration tests pgsmj from the outside: real clients in front, a real PostgreSQL behind.
//
// Most tests are differential. A data set is two source databases, a and b, and a reference database that holds both as
// the schemas a and b; whatever the reference answers, pgsmj must. To add a case, add a query to a file in testdata.
//
//	go test ./integration -run 'TestQueries/joins'            one file
//	go test ./integration -run 'TestQueries/joins/line_42$'   one query
//	PG_BIN=/usr/lib/postgresql/17/bin go test ./integration   another PostgreSQL
package integration
