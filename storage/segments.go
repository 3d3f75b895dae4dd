package storage

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const logSuffix, packSuffix = ".log", ".pack"

// A segment is a file of values. Those of the log count up from 1. Packs, which
// have what was still live in others, count down from -1.
type segment int64

func (s segment) path(dir string) string {
	if s < 0 {
		return filepath.Join(dir, fmt.Sprintf("%010d%s", -s, packSuffix))
	}
	return filepath.Join(dir, fmt.Sprintf("%010d%s", s, logSuffix))
}

func segmentNamed(name string) (_ segment, ok bool) {
	suffix := filepath.Ext(name)
	number, err := strconv.ParseInt(strings.TrimSuffix(name, suffix), 10, 64)
	if suffix == packSuffix {
		return segment(-number), err == nil && number > 0
	}
	return segment(number), err == nil && number > 0 && suffix == logSuffix
}

// sizes count bytes by segment.
type sizes map[segment]int64

func sizesIn(dir string) (sizes, error) {
	entries, err := os.ReadDir(dir)
	found := sizes{}
	for _, entry := range entries {
		// Not the entry's own Info, which on Windows is out of date for an open file.
		if file, ok := segmentNamed(entry.Name()); ok {
			if info, err := os.Stat(file.path(dir)); err == nil {
				found[file] = info.Size()
			} else if !missing(err) {
				return nil, err
			}
		}
	}
	return found, err
}

func (s sizes) total() (bytes int64) {
	for _, size := range s {
		bytes += size
	}
	return bytes
}

// lastSegment makes sure that a generation has all its files.
func lastSegment(dir string, g generation) (last segment, _ error) {
	found, err := sizesIn(dir)
	if err != nil && !missing(err) {
		return 0, err
	}
	lacks := func(file segment) bool {
		_, there := found[file]
		return !there
	}
	for file := range g.live {
		if lacks(file) {
			return 0, absent(file.path(dir))
		}
	}
	last = slices.Max(append(slices.Collect(maps.Keys(found)), g.From.Segment))
	for file := g.From.Segment; file <= last; file++ {
		if lacks(file) {
			return 0, absent(file.path(dir))
		}
	}
	return last, nil
}
