package sqlite

// The driver has the math functions and FTS5 only under build tags, which a plain "go build" does not give. So they are added here,
// in C: a view may call only functions that are marked harmless, and the driver cannot mark one.

/*
#cgo LDFLAGS: -lm
#include "api.h"
*/
import "C"

import "unsafe"

func init() {
	C.sqlite3_auto_extension((*[0]byte)(C.pgsmj_add_math))
	C.sqlite3_auto_extension((*[0]byte)(C.pgsmj_add_fts5))
}

// pgsmjWriteFTS5 is given the module's name, the schema's, the table's, and then the table's arguments. The caller frees the results.
//
//export pgsmjWriteFTS5
func pgsmjWriteFTS5(count C.int, args, declaration, scan, lookup **C.char) {
	var texts []string
	for _, arg := range unsafe.Slice(args, count) {
		texts = append(texts, C.GoString(arg))
	}
	table := parseFTS5(texts[2], texts[3:])
	selection, key := table.content()
	*declaration = C.CString(table.declaration())
	*scan = C.CString(selection)
	*lookup = C.CString(selection + " WHERE " + key + " = ?")
}
