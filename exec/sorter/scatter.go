package sorter

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

const (
	// heldPerBucket is how many bytes of rows a scatter collects for each bucket. Fewer would not repay a page's record.
	heldPerBucket = 2 * memory.KB
	// placeSize is what a scatter adds to each row: a place, and its entry in the order.
	placeSize = 8 + 4
	// A bucket with crowding times its share of the rows, and at least leastCrowd, is searched for a common key.
	crowding   = 4
	leastCrowd = 32
)

// scatter turns one input stream of a HashSort into pages.
type scatter struct {
	op      *HashSort
	scope   *exec.Scope
	writer  *Writer
	encoder *value.KeyEncoder
	bits    int // that number a bucket
	dealt   int // rows with hot keys
	meter   memory.Meter
	limit   int64

	rows   *value.PageWriter // that are not in pages yet
	places []place           // one for each row, or for each copy of it
	order  []int32           // the rows, by slot
	ends   []int32           // of each slot's rows in order

	reader          value.PageReader
	key, page       []byte
	crowd           *value.Batch
	common, leftout []int32
}

// place says where a row goes. A slot is a partition's number, and then the bits of a bucket's.
type place struct{ slot, row int32 }

func newScatter(s *exec.Scope, op *HashSort, w *Writer, streams int) *scatter {
	slots := op.Partitions << op.bucketBits()
	return &scatter{
		op: op, scope: s, writer: w, encoder: op.Key.Encoder(), bits: op.bucketBits(),
		meter: memory.Meter{Account: s.Grant.Account(memory.MeterStep)},
		limit: min(int64(slots)*heldPerBucket, s.Share/int64(4*streams)),
		rows:  value.NewPageWriter(op.Types), crowd: value.NewBatch(op.Types), ends: make([]int32, slots),
	}
}

func (c *scatter) run(input exec.Stream) error {
	defer c.meter.Account.Close()
	if err := input(func(b *value.Batch) error { return c.scope.Cut(b, c.add) }); err != nil {
		return err
	}
	return c.flush()
}

// add takes a batch in which a large row is alone.
func (c *scatter) add(b *value.Batch) error {
	if b.Rows == 1 && value.RowSize(b.Columns, 0) >= memory.Large {
		return c.writeAlone(b)
	}
	c.place(c.encoder.Split(b).Prefixes)
	c.rows.Add(b)
	size, _ := c.rows.Size()
	size += int64(len(c.places)) * placeSize
	if size < c.limit && c.meter.Fits(withSlack(size)) {
		return nil
	}
	return c.flush()
}

// writeAlone makes a page of a batch's only row, without holding it first.
func (c *scatter) writeAlone(b *value.Batch) error {
	first := len(c.places)
	c.place(c.encoder.Split(b).Prefixes)
	page := value.AppendRowAsPage(nil, b)
	for _, p := range c.places[first:] {
		c.key = appendPageKey(c.key[:0], int(p.slot)&(1<<c.bits-1), mixedPage)
		if err := c.writer.Add(int(p.slot)>>c.bits, c.key, page); err != nil {
			return err
		}
	}
	c.places = c.places[:first]
	return nil
}

// place notes where a batch's rows go. A hash's first half chooses the bucket, and its second the partition.
func (c *scatter) place(hashes []uint64) {
	first, start := int32(c.rows.Rows()), len(c.places)
	c.places = slices.Grow(c.places, len(hashes))[:start+len(hashes)]
	places, partitions, bits := c.places[start:][:len(hashes)], uint64(c.op.Partitions), uint(c.bits)&63
	for i, hash := range hashes {
		partition := uint64(uint32(hash)) * partitions >> 32
		places[i] = place{slot: int32(partition<<bits | hash>>(-bits&63)), row: first + int32(i)}
	}
	for _, hot := range c.op.Hot {
		bucket := int32(hot >> (64 - bits))
		for i, hash := range hashes {
			if hash == hot {
				c.spread(start+i, bucket)
			}
		}
	}
}

// spread moves the place at an index to the next partition in turn, or to all of them.
func (c *scatter) spread(index int, bucket int32) {
	if !c.op.CopyHot {
		c.dealt++
		if c.dealt == c.op.Partitions {
			c.dealt = 0
		}
		c.places[index].slot = int32(c.dealt<<c.bits) | bucket
		return
	}
	c.places[index].slot = bucket
	for partition := 1; partition < c.op.Partitions; partition++ {
		c.places = append(c.places, place{slot: int32(partition<<c.bits) | bucket, row: c.places[index].row})
	}
}

// flush writes all the rows as pages.
func (c *scatter) flush() error {
	if c.rows.Rows() == 0 {
		return nil
	}
	c.orderBySlot()
	_, packed := c.rows.Size()
	pageRows := rowsIn(minBlock/2, c.rows.Rows(), packed)
	crowded := max(crowding*len(c.order)/len(c.ends), leastCrowd)
	start := int32(0)
	for slot, end := range c.ends {
		write := (*scatter).writeMixed
		if int(end-start) >= crowded {
			write = (*scatter).writeCrowd
		}
		for start < end {
			rows := c.order[start:min(end, start+int32(pageRows))]
			if err := write(c, slot, rows); err != nil {
				return err
			}
			start += int32(len(rows))
		}
	}
	c.rows.Reset()
	c.places = c.places[:0]
	return nil
}

// orderBySlot is a counting sort.
func (c *scatter) orderBySlot() {
	ends := c.ends
	clear(ends)
	for _, p := range c.places {
		ends[p.slot]++
	}
	start := int32(0)
	for slot, count := range ends {
		ends[slot], start = start, start+count
	}
	order := slices.Grow(c.order[:0], len(c.places))[:len(c.places)]
	for _, p := range c.places {
		order[ends[p.slot]] = p.row
		ends[p.slot]++
	}
	c.order = order
}

func (c *scatter) writeMixed(slot int, rows []int32) error {
	c.key = appendPageKey(c.key[:0], slot&(1<<c.bits-1), mixedPage)
	return c.write(slot, rows)
}

// writeCrowd gives the rows that have the middle row's key a page of their own. If a key is common, it is probably that one.
func (c *scatter) writeCrowd(slot int, rows []int32) error {
	c.page, c.crowd.Rows = c.rows.AppendPage(c.page[:0], rows), 0
	c.reader.Read(c.page, c.crowd)
	keys, middle := c.encoder.Split(c.crowd), len(rows)/2
	c.common, c.leftout = c.common[:0], c.leftout[:0]
	for i, row := range rows {
		if keys.Compare(int32(i), &keys, int32(middle)) == 0 {
			c.common = append(c.common, row)
		} else {
			c.leftout = append(c.leftout, row)
		}
	}
	c.key = appendPageKey(c.key[:0], slot&(1<<c.bits-1), uniformPage)
	c.key = append(c.key, c.encoder.Encode(c.crowd.Slice(middle, middle+1))[0]...)
	if err := c.write(slot, c.common); err != nil || len(c.leftout) == 0 {
		return err
	}
	return c.writeMixed(slot, c.leftout)
}

func (c *scatter) write(slot int, rows []int32) error {
	c.page = c.rows.AppendPage(c.page[:0], rows)
	return c.writer.Add(slot>>c.bits, c.key, c.page)
}
