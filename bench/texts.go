package main

import (
	"encoding/base64"
	"math/rand/v2"
)

const (
	postBytes = 500
	// textMark starts every text, so that posts can be counted in any output.
	textMark = "text:"
)

// texts is the same series of posts for every trial. They are random, so that
// no two are alike and no system gains by compressing them.
type texts struct {
	source *rand.ChaCha8
	bytes  int // in each
}

func newTexts() *texts { return &texts{rand.NewChaCha8([32]byte{}), postBytes} }

func (t *texts) take(count int) []string {
	taken, noise := make([]string, count), make([]byte, t.bytes)
	for i := range taken {
		_, _ = t.source.Read(noise) // never fails
		taken[i] = textMark + base64.StdEncoding.EncodeToString(noise)[:t.bytes-len(textMark)]
	}
	return taken
}
