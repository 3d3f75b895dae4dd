package groups

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/wire"
)

var (
	noon    = time.Unix(1_800_000_000, 0)
	reading = &wire.Request{Kind: &wire.Request_Read{Read: &wire.Read{}}}
	posting = &wire.Request{Kind: &wire.Request_Submit{Submit: &wire.Submit{}}}
	joining = &wire.Request{Kind: &wire.Request_Join{Join: &wire.Join{}}}
)

// member connects under a new key each time, as commands do.
func member(author byte) Sender {
	certificate := board.Certificate{Author: board.AuthorID{author}, Seal: board.Seal{1}}
	return Sender{Caller: board.Caller{Peer: board.Random[board.PeerID](), Certificate: certificate}}
}

func stranger(ip string) Sender {
	return Sender{Caller: board.Caller{Peer: board.Random[board.PeerID]()}, IP: netip.MustParseAddr(ip)}
}

// answered counts how many requests in a row get through to the same answer.
func answered(s *Shares, now time.Time, from Sender, request *wire.Request, answer *wire.Response) (count int, refusal error) {
	const plenty = 10_000
	for ; count < plenty; count++ {
		loan, err := s.Lend(now, from, request, 100)
		if err != nil {
			return count, err
		}
		loan.Repay(now, answer)
	}
	return count, nil
}

func TestOneAuthorHoldsOnlyItsShare(t *testing.T) {
	for bytes, most := range map[int]int{100: maxHeldRequests, 1 << 20: 8} {
		s := NewShares()
		var last Loan
		for range most {
			var err error
			last, err = s.Lend(noon, member(1), reading, bytes)
			require.NoError(t, err)
		}
		_, err := s.Lend(noon, member(1), posting, bytes)
		require.ErrorIs(t, err, board.ErrBusy)
		assert.Equal(t, time.Second, board.Explain(err).RetryAfter)
		_, err = s.Lend(noon, member(2), posting, bytes)
		require.NoError(t, err)

		last.Repay(noon, &wire.Response{})
		_, err = s.Lend(noon, member(1), posting, bytes)
		require.NoError(t, err)
	}
}

func TestRefusedPostsEarnAPause(t *testing.T) {
	s := NewShares()
	for _, free := range []*wire.Response{{}, wire.Refusal(board.ErrBusy), wire.Refusal(board.ErrAborted)} {
		_, err := answered(s, noon, member(1), posting, free)
		require.NoError(t, err)
	}
	count, err := answered(s, noon, member(1), posting, wire.Refusal(board.ErrDenied))
	require.ErrorIs(t, err, board.ErrBusy)
	assert.Equal(t, refusalsAtOnce, count)
	_, err = answered(s, noon, member(1), reading, wire.Refusal(board.ErrNotFound))
	require.NoError(t, err, "reading goes on")

	count, _ = answered(s, noon.Add(time.Second), member(1), posting, wire.Refusal(board.ErrTooFast))
	assert.Equal(t, refusalsPerSecond, count)
}

func TestARefusedScriptCountsEachStatement(t *testing.T) {
	script := &wire.Request{Kind: &wire.Request_Transact{Transact: &wire.Transact{Statements: make([]*wire.Statement, 900)}}}
	s := NewShares()
	count, err := answered(s, noon, member(1), script, wire.Refusal(board.ErrDenied))
	assert.Equal(t, 3, count)
	wait := board.Explain(err).RetryAfter
	assert.Equal(t, 4*time.Second, wait)
	_, err = s.Lend(noon.Add(wait), member(1), script, 100)
	require.NoError(t, err)
}

func TestJoinsAreCountedByAddress(t *testing.T) {
	s := NewShares()
	for _, step := range []struct {
		ip   string
		want int
	}{
		{"192.0.2.1", joinsAtOnce}, {"::ffff:192.0.2.1", 0}, {"192.0.2.2", joinsAtOnce},
		{"2001:db8:0:1::1", joinsAtOnce}, {"2001:db8:0:2::9", 0}, {"2001:db8:0:100::1", joinsAtOnce},
	} {
		count, err := answered(s, noon, stranger(step.ip), joining, &wire.Response{})
		require.ErrorContains(t, err, "from your address")
		assert.Equal(t, step.want, count, step.ip)
	}
}
