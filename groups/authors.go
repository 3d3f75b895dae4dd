package groups

import (
	"fmt"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"kairan/board"
)

// rememberedAuthors bounds the certificates and rates that a server tracks.
const rememberedAuthors = 10_000

// A new author has a part of the rate, since one who is banned can come back only as such.
const (
	newFor     = 24 * time.Hour
	newDivisor = 3
)

// Authors decides who may write, and how often.
type Authors struct {
	network board.NetworkID
	known   *simplelru.LRU[board.AuthorID, *Author]
}

// An Author is a writer whose certificate has been checked.
type Author struct {
	owner   bool
	joined  time.Time
	limiter *rate.Limiter
}

// NewAuthors returns a gate that knows nobody yet.
func NewAuthors(network board.NetworkID) *Authors {
	known, _ := simplelru.NewLRU[board.AuthorID, *Author](rememberedAuthors, nil) // fails only for a size below 1
	return &Authors{network: network, known: known}
}

// Admit checks that the network has certified an author.
func (a *Authors) Admit(id board.AuthorID, seal board.Seal) (*Author, error) {
	if author, ok := a.known.Get(id); ok {
		return author, nil
	}
	certificate, err := board.OpenCertificate(a.network, seal)
	if err != nil {
		return nil, err
	}
	if certificate.Author != id {
		return nil, board.Errorf(board.ErrDenied, "the certificate is another author's")
	}
	author := &Author{owner: certificate.Owner, joined: time.UnixMilli(certificate.JoinedMs)}
	a.known.Add(id, author)
	return author, nil
}

// Charge counts posts or threads against the author's rate. A whole minute's
// allowance may be spent at once.
func (a *Author) Charge(now time.Time, rules board.Rules, posts int) error {
	if a.owner || rules.Rate == 0 {
		return nil
	}
	limit := a.limit(now, rules)
	interval := time.Minute / time.Duration(limit)
	if a.limiter == nil || a.limiter.Burst() != limit {
		a.limiter = rate.NewLimiter(rate.Every(interval), limit)
	}
	if a.limiter.AllowN(now, posts) {
		return nil
	}
	words := fmt.Sprintf("%d a minute", limit)
	if limit < int(rules.Rate) {
		words += " in your first day"
	}
	if posts > limit {
		return board.Errorf(board.ErrInvalid, "%d posts at once are more than the limit of %s", posts, words).WithHint("divide the script into several")
	}
	wait := time.Duration((float64(posts) - a.limiter.TokensAt(now)) * float64(interval))
	return board.Errorf(board.ErrTooFast, "you are posting too fast: the limit is %s", words).WithRetryAfter(wait)
}

func (a *Author) limit(now time.Time, rules board.Rules) int {
	if now.Sub(a.joined) < newFor {
		return (int(rules.Rate) + newDivisor - 1) / newDivisor
	}
	return int(rules.Rate)
}
