package spillstore

// Shelf holds numbered blocks, to be read back in any order. It is not safe for concurrent use.
type Shelf struct {
	Traffic
	store  *Store
	id     uint64
	blocks int
}

func (s *Store) NewShelf() *Shelf { return &Shelf{store: s, id: s.lastRun.Add(1)} }

// Put writes a block that is not empty to disk, and returns its number.
func (s *Shelf) Put(block []byte) (number int, err error) {
	stored, err := s.store.put(newBlockID(s.id, s.blocks), block)
	if err != nil {
		return 0, err
	}
	s.Add(Traffic{Bytes: int64(len(block)), Stored: int64(stored)})
	s.blocks++
	return s.blocks - 1, nil
}

// Get reads a block back, into buffer if it fits.
func (s *Shelf) Get(number int, buffer []byte) ([]byte, error) {
	return s.store.get(newBlockID(s.id, number), buffer)
}
