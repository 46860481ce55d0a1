package bind

import (
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

// Charge is told of the memory that a statement is about to take. It stops the work with an error, if there is no room or the statement
// has been canceled. A negative size gives memory back. A nil Charge allows anything.
type Charge func(bytes int64) error

func (c Charge) add(bytes int64) error {
	if c == nil {
		return nil
	}
	return c(bytes)
}

// These sizes, in bytes, were measured on statements of many kinds.
const (
	// While it runs, the parser takes parserBytes for each token, most of them in C, and textCopies of the text. Its tree keeps
	// treeBytes for each token, and one copy. Its scanner alone takes scannerBytes.
	parserBytes  = 500
	scannerBytes = 150
	treeBytes    = 200
	textCopies   = 6
	// The binder makes exprBytes for each expression that is written, and columnBytes for each column of a table or a select list.
	exprBytes   = 350
	columnBytes = 450
)

func (b *binder) charge(bytes int64) {
	if err := b.Charge.add(bytes); err != nil {
		fail(err)
	}
}

// maxCopiedParts bounds the expressions that repeat an operand, as BETWEEN does. Nested in one another, they double at each level.
const maxCopiedParts = 10_000_000

// countCopies counts the parts of such an expression, as each later pass will visit them.
func (b *binder) countCopies(e *algebra.Expr) *algebra.Expr {
	e.Walk(func(*algebra.Expr) {
		b.copiedParts++
		if b.copiedParts > maxCopiedParts {
			fail(pgerr.New(pgerr.StatementTooComplex, "the statement's expressions have more than %d parts when written out", maxCopiedParts).
				WithHint("Nest BETWEEN, IN and comparisons of rows less deeply.").At(e.Location))
		}
	})
	return e
}

// maxRelations bounds how deep a plan can be. The text's own nesting does not, since a list of WITH queries or tables is flat.
const maxRelations = 50_000

// countRelation counts one more table or query of the statement.
func (b *binder) countRelation() {
	b.relationCount++
	if b.relationCount > maxRelations {
		fail(pgerr.New(pgerr.StatementTooComplex, "the statement has more than %d tables and queries", maxRelations))
	}
}
