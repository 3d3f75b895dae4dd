package coord

// Clock is a Lamport clock. A stamp's remainder by the group's size is the node
// that made it, so no two nodes make the same stamp and < orders them all.
type Clock struct {
	self, size uint64
	latest     uint64
}

// NewClock returns the clock of one node in a group of the given size.
func NewClock(self Node, size int) Clock {
	return Clock{self: uint64(self), size: uint64(size)}
}

// Next makes a stamp that is later than every one made or witnessed so far.
func (c *Clock) Next() uint64 {
	c.latest = (c.latest/c.size+1)*c.size + c.self
	return c.latest
}

// Witness takes note of a stamp that was made elsewhere.
func (c *Clock) Witness(stamp uint64) { c.latest = max(c.latest, stamp) }

// Latest is the latest stamp made or witnessed, or 0.
func (c *Clock) Latest() uint64 { return c.latest }
