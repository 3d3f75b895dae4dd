package groups

import (
	"net/netip"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"kairan/board"
	"kairan/groups/wire"
)

// What one asker may have a machine hold, over all its devices and connections.
// That is an eighth of a member's queues, and a quarter of the manager's.
const (
	maxHeldRequests = 1024
	maxHeldBytes    = 8 << 20
)

// A signature is checked before anything else is known of a post, so refusing
// one costs as much as taking it, and no posting rate bounds that.
const (
	refusalsAtOnce    = 2000
	refusalsPerSecond = 200
	// Each join makes an author with shares of its own. The burst is a lecture
	// hall behind one router.
	joinsAtOnce    = 500
	joinsPerSecond = 1
)

// costlyRefusals are those that come after a check and are charged to no rate.
var costlyRefusals = []board.Kind{board.ErrInvalid, board.ErrDenied, board.ErrTooFast, board.ErrFull, board.ErrClosed, board.ErrNotFound}

// Shares keeps one asker from taking all that a machine can hold or do. It stands
// in front of the machine, so what it refuses costs that nothing.
type Shares struct {
	byAsker *simplelru.LRU[asker, *share]
}

// An asker is an author or, since a stranger's keys are free, a stranger's address.
type asker struct {
	author  board.AuthorID
	address netip.Prefix
}

type share struct {
	requests, bytes int
	checks          *rate.Limiter
}

// A Loan is one request's part of a share.
type Loan struct {
	share         *share
	bytes, checks int
	joins         bool
}

// NewShares returns shares of which none is in use.
func NewShares() *Shares {
	byAsker, _ := simplelru.NewLRU[asker, *share](rememberedAuthors, nil) // fails only for a size below 1
	return &Shares{byAsker}
}

// Lend lets a request of so many bytes in, or says when to ask again. The kind is
// [board.ErrBusy], since the request may be the retry of one that took effect.
func (s *Shares) Lend(now time.Time, from Sender, request *wire.Request, bytes int) (Loan, error) {
	loan := Loan{share: s.of(from), bytes: bytes, checks: signaturesIn(request), joins: !from.Admitted()}
	own := loan.share
	if own.requests >= maxHeldRequests || own.bytes+bytes > maxHeldBytes {
		return Loan{}, board.Errorf(board.ErrBusy, "too many of your requests are waiting at one peer: the limit is %d, or %d MiB",
			maxHeldRequests, maxHeldBytes>>20).WithRetryAfter(0)
	}
	if left := own.checks.TokensAt(now); loan.checks > 0 && left < 1 {
		why := "too many of your posts have been refused just now"
		if loan.joins {
			why = "too many have asked to join from your address just now"
		}
		return Loan{}, board.Errorf(board.ErrBusy, "%s", why).WithRetryAfter(time.Duration((1 - left) / float64(own.checks.Limit()) * float64(time.Second)))
	}
	own.requests, own.bytes = own.requests+1, own.bytes+bytes
	return loan, nil
}

// Repay ends a loan when the machine answers, even if the asker has long gone.
func (l Loan) Repay(now time.Time, answer *wire.Response) {
	l.share.requests, l.share.bytes = l.share.requests-1, l.share.bytes-l.bytes
	problem := answer.GetProblem()
	if l.checks > 0 && (slices.Contains(costlyRefusals, board.Kind(problem.GetKind())) || (l.joins && problem == nil)) {
		l.share.checks.ReserveN(now, min(l.checks, l.share.checks.Burst())) // which may run into debt
	}
}

func (s *Shares) of(from Sender) *share {
	who := asker{author: from.Certificate.Author}
	if !from.Admitted() {
		who.address = householdOf(from.IP)
	}
	own, known := s.byAsker.Get(who)
	if known {
		return own
	}
	own = &share{checks: rate.NewLimiter(refusalsPerSecond, refusalsAtOnce)}
	if !from.Admitted() && !from.IP.IsLoopback() {
		own.checks = rate.NewLimiter(joinsPerSecond, joinsAtOnce)
	}
	s.byAsker.Add(who, own)
	return own
}

// householdOf counts as one all the IPv6 addresses that a provider gives a customer.
func householdOf(ip netip.Addr) netip.Prefix {
	const customerBits = 56
	ip = ip.Unmap()
	household, _ := ip.Prefix(min(ip.BitLen(), customerBits)) // all unknown addresses are one
	return household
}

func signaturesIn(request *wire.Request) int {
	switch {
	case request.GetTransact() != nil:
		return max(len(request.GetTransact().GetStatements()), 1)
	case request.GetSubmit() != nil, request.GetJoin() != nil, request.GetAct() != nil:
		return 1
	default:
		return 0
	}
}
