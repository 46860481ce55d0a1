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

// fillRepeating fills dst with copies of pattern, of which the last may be cut short.
func fillRepeating(dst, pattern []byte) {
	for done := copy(dst, pattern); done > 0 && done < len(dst); {
		done += copy(dst[done:], dst[:done])
	}
}

// stringAppender appends one row's result to dst.
type stringAppender func(dst []byte, args []*value.Vector, row int32) ([]byte, error)

// appendingKernel builds results whose size is not known beforehand in one buffer, and copies them to the arena.
func appendingKernel(site *Site, appendResult stringAppender) Kernel {
	const largestKept = 64 << 10 // a larger buffer becomes the result, so that one long value pins no memory
	var buffer []byte
	return func(args []*value.Vector, out *value.Vector, rows []int32) (err error) {
		for _, row := range rows {
			buffer, err = appendResult(buffer[:0], args, row)
			if err != nil {
				return err
			}
			if cap(buffer) > largestKept {
				out.Bytes[row], buffer = buffer, nil
			} else {
				out.Bytes[row] = site.Arena.Copy(buffer)
			}
		}
		return nil
	}
}

// appending lifts a stringAppender that needs nothing of the site.
func appending(appendResult stringAppender) Factory {
	return func(site *Site) (Kernel, error) { return appendingKernel(site, appendResult), nil }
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
