package replica

// recentBytes is most of a second of posts at full speed.
const recentBytes = 4 << 20

// recent holds the last confirmed batches while posting goes on, since the
// archive is about to fetch them.
type recent struct {
	batches []*batch
	bytes   int
}

func (r *recent) add(b *batch) {
	for r.batches, r.bytes = append(r.batches, b), r.bytes+b.size(); r.bytes > recentBytes; {
		r.bytes -= r.batches[0].size()
		r.batches[0], r.batches = nil, r.batches[1:]
	}
}

func (r *recent) find(seq uint64) *batch {
	if len(r.batches) == 0 || seq < r.batches[0].seq || seq-r.batches[0].seq >= uint64(len(r.batches)) {
		return nil
	}
	return r.batches[seq-r.batches[0].seq]
}
