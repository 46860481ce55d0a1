package kernel

import (
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// PostgreSQL allocates less than 1 GB at once, and a string's header takes four bytes of that. Its functions notice
// at different points, so there are three errors for a result that is too long.
const (
	stringHeaderSize = 4
	maxStringSize    = 1<<30 - 1 - stringHeaderSize
)

var errStringTooLong = pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large")

var errStringBufferFull = pgerr.New(pgerr.ProgramLimitExceeded, "out of memory").
	WithDetail("Cannot enlarge a string buffer beyond 1 GB.")

func checkAllocation(size int64) error {
	if size > maxStringSize {
		return pgerr.New(pgerr.InternalError, "invalid memory alloc request size %d", size+stringHeaderSize)
	}
	return nil
}

// allocString returns room for a result of a known size.
func allocString(site *Site, size int64) ([]byte, error) {
	if err := checkAllocation(size); err != nil {
		return nil, err
	}
	return site.Arena.Alloc(int(size)), nil
}

// joinStrings returns the parts one after another.
func joinStrings(site *Site, parts ...[]byte) ([]byte, error) {
	var size int64
	for _, part := range parts {
		size += int64(len(part))
	}
	joined, err := allocString(site, size)
	if err != nil {
		return nil, err
	}
	at := 0
	for _, part := range parts {
		at += copy(joined[at:], part)
	}
	return joined, nil
}

// stretch is how many bytes of a long string a function works on before it looks whether the query is to stop.
const stretch = 256 << 10

// fillRepeating fills dst with copies of pattern, of which the last may be cut short.
func fillRepeating(site *Site, dst, pattern []byte) error {
	done := copy(dst, pattern)
	for done > 0 && done < min(len(dst), stretch) {
		done += copy(dst[done:], dst[:done])
	}
	for copies := dst[:done]; done > 0 && done < len(dst); done += copy(dst[done:], copies) {
		if err := site.Err(); err != nil {
			return err
		}
	}
	return nil
}

// pace lets a loop of cheap steps notice that the query is to stop.
type pace struct {
	env  *Env
	work int
}

// after counts the bytes that a step has looked at. Once in each stretch it returns the Env's error.
func (p *pace) after(work int) error {
	p.work += work
	if p.work < stretch {
		return nil
	}
	p.work = 0
	return p.env.Err()
}

// stringAppender appends one row's result to dst.
type stringAppender func(dst []byte, args []*value.Vector, row int32) ([]byte, error)

// appendingKernel builds results whose size is not known beforehand in one buffer, and copies them to the arena.
func appendingKernel(site *Site, appendResult stringAppender) Kernel {
	var buffer []byte
	return func(args []*value.Vector, out *value.Vector, rows []int32) (err error) {
		for _, row := range rows {
			if err := site.Arena.Err(); err != nil {
				return err
			}
			buffer, err = appendResult(buffer[:0], args, row)
			if err != nil {
				return err
			}
			out.Bytes[row] = site.Arena.Keep(&buffer)
		}
		return nil
	}
}

// appending lifts a stringAppender that needs nothing of the site.
func appending(appendResult stringAppender) Factory {
	return func(site *Site) (Kernel, error) { return appendingKernel(site, appendResult), nil }
}

// appendingAt is appending for a function that does need the site.
func appendingAt(appendResult func(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error)) Factory {
	return func(site *Site) (Kernel, error) {
		return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
			return appendResult(site, dst, args, row)
		}), nil
	}
}

// nullableKernel is appendingKernel for a function that makes some rows NULL.
func nullableKernel(site *Site, null func(args []*value.Vector, row int32) bool, appendResult stringAppender) Kernel {
	compute := appendingKernel(site, appendResult)
	var present []int32
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		present = present[:0]
		for _, row := range rows {
			out.Nulls[row] = null(args, row)
			if !out.Nulls[row] {
				present = append(present, row)
			}
		}
		return compute(args, out, present)
	}
}

func firstIsNull(args []*value.Vector, row int32) bool { return args[0].Nulls[row] }
