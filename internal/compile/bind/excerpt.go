package bind

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgsmj/internal/base/pgerr"
)

// excerpt is a text for the parser that is made of pieces of a longer one, in which positions must count.
type excerpt struct {
	source string
	text   strings.Builder
	pieces []piece
}

// piece says that the excerpt's bytes from an offset on are the source's from another.
type piece struct{ offset, sourceOffset int }

// add appends a text that stands for the source's at an offset.
func (x *excerpt) add(text string, sourceOffset int) {
	x.pieces = append(x.pieces, piece{x.text.Len(), sourceOffset})
	x.text.WriteString(text)
}

func (x *excerpt) quote(s span) { x.add(x.source[s.start:s.end], s.start) }

// abridged returns a text with only the examples of its long lists. A marker's location is where its list ends. Lists that are written
// alike have the same marker, so that their trees are the same, and others' are not.
func abridged(sql string, lists []*longList) *excerpt {
	x, done, markers := &excerpt{source: sql}, 0, map[string]string{}
	for _, list := range lists {
		x.quote(span{done, list.start})
		for _, row := range list.examples {
			x.quote(row)
			x.add(",", row.end)
		}
		written := sql[list.start:list.end]
		if markers[written] == "" {
			markers[written] = "$" + strconv.Itoa(firstMarker+len(markers))
		}
		if list.isValues {
			x.add("(", list.end)
			x.add(markers[written]+")", list.end)
		} else {
			x.add(markers[written], list.end)
		}
		done = list.end
	}
	x.quote(span{done, len(sql)})
	return x
}

// position returns where a byte of the excerpt is in the source.
func (x *excerpt) position(offset int) int {
	p := x.pieces[sort.Search(len(x.pieces), func(i int) bool { return x.pieces[i].offset > offset })-1]
	return min(p.sourceOffset+offset-p.offset, len(x.source))
}

var locationFields = []protoreflect.Name{"location", "name_location"}

// parse returns the excerpt's statements, with the source's positions in them and in any error.
func (x *excerpt) parse() ([]*pg.RawStmt, *pgerr.Error) {
	statements, err := parseText(x.text.String())
	if err != nil {
		if err.Offset > 0 {
			err.Offset = x.position(err.Offset-1) + 1
		}
		return nil, err
	}
	for _, raw := range statements {
		start, end := x.position(int(raw.StmtLocation)), x.position(int(raw.StmtLocation+raw.StmtLen))
		raw.StmtLocation, raw.StmtLen = int32(start), int32(end-start)
		eachNode(raw.ProtoReflect(), func(node protoreflect.ProtoMessage) { x.relocate(node.ProtoReflect()) })
	}
	return statements, nil
}

func (x *excerpt) relocate(node protoreflect.Message) {
	node.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		if field.Kind() == protoreflect.Int32Kind && slices.Contains(locationFields, field.Name()) && v.Int() >= 0 {
			node.Set(field, protoreflect.ValueOfInt32(int32(x.position(int(v.Int())))))
		}
		return true
	})
}
