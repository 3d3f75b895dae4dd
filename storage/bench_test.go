package storage

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/storage/kv"
)

const (
	benchThreads = 100
	threadLength = 300
	postSize     = 650
)

// A poster writes posts to interleaved threads, with keys shaped like a replica's.
type poster struct {
	random *rand.ChaCha8
	posted int
}

func newPoster() *poster { return &poster{random: rand.NewChaCha8([32]byte{})} }

func (p *poster) bytes(size int) []byte {
	random := make([]byte, size)
	_, _ = p.random.Read(random)
	return random
}

func threadPrefix(kind byte, thread int) []byte { return fmt.Appendf([]byte{kind}, "%032d", thread) }

func (p *poster) indexKey(thread int) []byte {
	return slices.Concat(threadPrefix('i', thread), p.bytes(36))
}

func (p *poster) batch(posts int) (batch kv.Batch) {
	for range posts {
		thread, number := p.posted%benchThreads, p.posted/benchThreads
		batch.Put(binary.BigEndian.AppendUint64(threadPrefix('p', thread), uint64(number)), p.bytes(postSize))
		batch.Put(p.indexKey(thread), binary.BigEndian.AppendUint32(nil, uint32(number)))
		p.posted++
	}
	return batch
}

func filledStore(b *testing.B) (*Store, *poster) {
	store, poster := compacting(open(b, b.TempDir())), newPoster()
	for range threadLength {
		require.NoError(b, store.Write(poster.batch(benchThreads)))
	}
	return store, poster
}

func BenchmarkWrite(b *testing.B) {
	for _, posts := range []int{1, 8, 64} {
		b.Run(fmt.Sprintf("posts=%d", posts), func(b *testing.B) {
			store, poster := compacting(open(b, b.TempDir())), newPoster()
			for b.Loop() {
				require.NoError(b, store.Write(poster.batch(posts)))
			}
			b.ReportMetric(float64(poster.posted)/b.Elapsed().Seconds(), "posts/s")
		})
	}
}

func BenchmarkGetAbsent(b *testing.B) {
	store, poster := filledStore(b)
	for thread := 0; b.Loop(); thread++ {
		if _, found, err := store.Get(poster.indexKey(thread % benchThreads)); found || err != nil {
			b.Fatal(found, err)
		}
	}
}

func BenchmarkScanThread(b *testing.B) {
	const readers = 16
	store, _ := filledStore(b)
	b.SetParallelism(max(1, readers/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			seen := 0
			err := store.Scan(threadPrefix('p', rand.IntN(benchThreads)), nil, func(_, _ []byte) bool { seen++; return true })
			if err != nil || seen != threadLength {
				b.Error(seen, err)
			}
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "scans/s")
}

// BenchmarkErase erases a store of 200 MB beside a writer, whose longest wait it reports.
func BenchmarkErase(b *testing.B) {
	store, poster := compacting(open(b, b.TempDir())), newPoster()
	for poster.posted*postSize < 175e6 {
		require.NoError(b, store.Write(poster.batch(1000)))
	}
	require.NoError(b, store.Erase())
	size := logSize(b, store)
	var longest time.Duration
	for b.Loop() {
		erased := make(chan error, 1)
		go func() { erased <- store.Erase() }()
		for len(erased) == 0 {
			began := time.Now()
			require.NoError(b, store.Write(poster.batch(1)))
			longest = max(longest, time.Since(began))
		}
		require.NoError(b, <-erased)
	}
	b.ReportMetric(float64(size)/1e6, "MB")
	b.ReportMetric(float64(longest.Milliseconds()), "ms-longest-write")
}
