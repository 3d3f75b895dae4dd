package groups

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"kairan/board"
)

// rememberedAuthors bounds the certificates and rates that a server tracks.
const rememberedAuthors = 10_000

// Authors decides who may write, and how often.
type Authors struct {
	network board.NetworkID
	known   *simplelru.LRU[board.AuthorID, *Author]
}

// An Author is a writer whose certificate has been checked.
type Author struct {
	owner   bool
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
	author := &Author{owner: certificate.Owner}
	a.known.Add(id, author)
	return author, nil
}

// Charge counts posts or threads against the author's rate. A whole minute's
// allowance may be spent at once.
func (a *Author) Charge(now time.Time, rules board.Rules, posts int) error {
	if a.owner || rules.Rate == 0 {
		return nil
	}
	interval := time.Minute / time.Duration(rules.Rate)
	if a.limiter == nil || a.limiter.Burst() != int(rules.Rate) {
		a.limiter = rate.NewLimiter(rate.Every(interval), int(rules.Rate))
	}
	if a.limiter.AllowN(now, posts) {
		return nil
	}
	if posts > int(rules.Rate) {
		return board.Errorf(board.ErrInvalid, "%d posts at once are more than the limit of %d a minute", posts, rules.Rate).WithHint("divide the script into several")
	}
	wait := time.Duration((float64(posts) - a.limiter.TokensAt(now)) * float64(interval))
	return board.Errorf(board.ErrTooFast, "you are posting too fast: the limit is %d a minute", rules.Rate).
		WithHint("try again in %s", wait.Truncate(time.Second)+time.Second)
}
