package p2p

import (
	"bytes"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestFrameLayoutNeverChanges(t *testing.T) {
	encoded := frame{kind: endFrame, id: 0x0102, body: []byte("hi")}.encode()
	assert.Equal(t, "\x02"+"\x00\x00\x00\x00\x00\x00\x01\x02"+"\x00\x00\x00\x02"+"hi", string(encoded))
}

func TestReadFrameRefuses(t *testing.T) {
	whole := frame{body: []byte("four")}.encode()
	for name, test := range map[string]struct {
		encoded []byte
		want    error
	}{
		"nothing":         {nil, io.EOF},
		"half a header":   {whole[:5], io.ErrUnexpectedEOF},
		"half a body":     {whole[:len(whole)-1], io.ErrUnexpectedEOF},
		"an unknown kind": {frame{kind: frameKinds}.encode(), errBadFrame},
		"too long a body": {frame{body: []byte("five!")}.encode()[:headerSize], errBadFrame},
	} {
		_, err := readFrame(bytes.NewReader(test.encoded), len("four"))
		assert.ErrorIs(t, err, test.want, name)
	}
}

func FuzzReadFrame(f *testing.F) {
	f.Add(frame{id: 7, body: []byte("hello")}.encode(), uint16(5))
	f.Add(append(frame{kind: heartbeatFrame}.encode(), "more"...), uint16(0))
	f.Add(bytes.Repeat([]byte{0xff}, headerSize), uint16(maxHello))
	f.Fuzz(func(t *testing.T, input []byte, limit uint16) {
		stream := bytes.NewReader(input)
		read, err := readFrame(stream, int(limit))
		if err != nil {
			return
		}
		require.Less(t, read.kind, frameKinds)
		require.LessOrEqual(t, len(read.body), int(limit))
		require.Equal(t, input[:len(input)-stream.Len()], read.encode(), "it takes exactly the frame")
	})
}

func TestIdleStreamCarriesHeartbeats(t *testing.T) {
	v := newVillage(t)
	v.tuning.heartbeat = time.Millisecond
	client, server := v.pair(overTCP, stub{})
	w, err := client.open(bounded(t), server.ID(), callProtocol)
	require.NoError(t, err)
	defer w.close()
	for range 5 {
		f, err := readFrame(w.reader, 0)
		require.NoError(t, err)
		require.Equal(t, heartbeatFrame, f.kind)
	}

	// By now each side has heard some, and neither takes them for anything else.
	require.NoError(t, w.write(frame{id: 1, body: []byte(ping)}))
	reply, err := w.read(MaxFrame)
	require.NoError(t, err)
	assert.Equal(t, frame{id: 1, body: []byte(ping)}, reply)
}

func TestSilentPeerIsGivenUp(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		v.tuning.heartbeat = time.Hour
		server := v.serve(v.resident(listen), newStaller().stub)
		v.tuning.patience = 100 * time.Millisecond
		client := v.start(v.resident(), server)

		err := receive(t, callInBackground(t.Context(), client, server))
		requireProblem(t, err, board.ErrUnreachable, "did not answer in time")
		assert.False(t, client.connected(libp2pID(server.ID())), "the next call needs a new connection")
	})
}

func TestDeadlineStaysAheadAndIsSeldomMoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var due time.Time
		moves := 0
		d := deadline{patience: 100 * time.Second, set: func(at time.Time) error {
			due = at
			moves++
			return nil
		}}
		for range 2000 {
			d.extend()
			require.GreaterOrEqual(t, time.Until(due), 99*time.Second)
			time.Sleep(100 * time.Millisecond) // on synctest's clock
		}
		assert.LessOrEqual(t, moves, 200)
	})
}
