package api

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"kairan/board"
)

const (
	// patience is how long a peer may take to start a reply. It outlasts the
	// peer's own timeouts, so it ends only the wait for a frozen process.
	patience = 45 * time.Second
	// idleConnections are kept for callers that make many requests at once.
	idleConnections = 512
	readBufferBytes = 32 << 10
	// maxLineBytes holds the longest post with every character escaped, and the
	// status of a large network.
	maxLineBytes = 16 << 20
)

// A Client calls one peer's API. It is safe for concurrent use. Every failure
// that the peer reports is a [board.Error].
type Client struct {
	base      string
	token     string
	transport *http.Transport
	watchful  bool
}

// A Dialer opens a connection to a peer's API.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// NewClient returns a client of the API at a base URL such as
// http://127.0.0.1:8080. A nil dialer uses TCP.
func NewClient(base, token string, dial Dialer) *Client {
	// A bare Transport follows no redirect and ignores the environment's proxy,
	// so the token goes nowhere else.
	return &Client{base: base, token: token, transport: &http.Transport{
		DialContext:         dial,
		MaxIdleConnsPerHost: idleConnections,
		ReadBufferSize:      readBufferBytes,
	}}
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// A request is a GET, or a POST if it has a body.
type request struct {
	path      string
	query     url.Values
	body      any
	key       string
	extraWait time.Duration
}

// A file is a body that is sent as it is, rather than as JSON.
type file []byte

// noBody makes a POST of a request that has nothing to say.
type noBody struct{}

// within tells the peer how long to keep trying, and waits that much longer for it.
func (r request) within(timeout Duration) request {
	r.query, r.extraWait = url.Values{}, time.Duration(timeout)
	if timeout != 0 {
		r.query.Set("timeout", timeout.String())
	}
	return r
}

type response struct {
	io.ReadCloser
	header http.Header
	// explain says why the reply broke off.
	explain func(error) error
	cancel  context.CancelCauseFunc
}

func (r *response) Close() error {
	defer r.cancel(nil)
	return r.ReadCloser.Close()
}

// ErrPeerGone is the kind of error for a peer that stopped, died or froze before
// it had answered. A post may have been made, so retry it with the same key.
const ErrPeerGone board.Kind = "peer-gone"

// ErrNoAnswer is the [ErrPeerGone] of a peer that is there, but says nothing.
var ErrNoAnswer = board.Errorf(ErrPeerGone, "this home's peer does not answer").
	WithHint("if it is suspended, resume it; if it hangs, restart `kairan peer`")

// send returns the reply to a request, unless that is a refusal.
func (c *Client) send(ctx context.Context, r request) (*response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer time.AfterFunc(patience+r.extraWait, func() { cancel(ErrNoAnswer) }).Stop()
	if c.watchful {
		go c.watch(ctx, cancel)
	}
	explain := func(err error) error { return c.explain(ctx, err) }

	prepared, err := c.prepare(ctx, r)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	raw, err := c.transport.RoundTrip(prepared) //nolint:bodyclose // the response closes it
	if err != nil {
		defer cancel(nil)
		return nil, explain(err)
	}
	reply := &response{ReadCloser: raw.Body, header: raw.Header, explain: explain, cancel: cancel}
	if raw.StatusCode == http.StatusOK {
		return reply, nil
	}
	defer reply.Close()
	if raw.StatusCode == http.StatusAccepted {
		var waiting Waiting
		if err := json.UnmarshalRead(reply, &waiting.Entry); err != nil {
			return nil, explain(err)
		}
		return nil, &waiting
	}
	var problem Problem
	if json.UnmarshalRead(reply, &problem) != nil || problem.Kind == "" {
		return nil, board.Errorf(board.ErrInternal, "%s answered %q", c.base, raw.Status)
	}
	return nil, (*board.Error)(&problem)
}

func (c *Client) prepare(ctx context.Context, r request) (*http.Request, error) {
	method, body := http.MethodGet, []byte(nil)
	if content, isFile := r.body.(file); isFile {
		method, body = http.MethodPost, content
	} else if r.body != nil {
		encoded, err := json.Marshal(r.body)
		if err != nil { // our types fail to encode for no other reason
			return nil, board.Errorf(board.ErrInvalid, "an argument is not valid UTF-8").
				WithHint("set your terminal to UTF-8")
		}
		method, body = http.MethodPost, encoded
	}
	prepared, err := http.NewRequestWithContext(ctx, method, c.base+Prefix+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	prepared.URL.RawQuery = r.query.Encode()
	prepared.Header.Set("Authorization", "Bearer "+c.token)
	if r.key != "" {
		prepared.Header.Set(HeaderIdempotencyKey, r.key)
	}
	return prepared, nil
}

// explain turns a failure of the connection into advice.
func (c *Client) explain(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), ErrNoAnswer) {
		return ErrNoAnswer
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return board.Errorf(ErrPeerGone, "lost touch with this home's peer at %s: %v", c.base, err).
		WithHint("if it hangs, restart `kairan peer`; repeat a post only with the same key")
}

// problemStart opens a [Problem], and no other object of the API.
var problemStart = []byte(`{"kind":`)

// readLines decodes a reply as it arrives.
func readLines[T any](reply *response, each func(T) error) error {
	lines := bufio.NewScanner(reply)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		var problem Problem
		if bytes.HasPrefix(lines.Bytes(), problemStart) && json.Unmarshal(lines.Bytes(), &problem) == nil {
			return (*board.Error)(&problem)
		}
		var value T
		if err := json.Unmarshal(lines.Bytes(), &value); err != nil {
			return reply.explain(cmp.Or(lines.Err(), err)) // a read error leaves half a line
		}
		if err := each(value); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return reply.explain(err)
	}
	return nil
}

func stream[T any](ctx context.Context, c *Client, r request, each func(T) error) error {
	reply, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	defer reply.Close()
	return readLines(reply, each)
}

func all[T any](ctx context.Context, c *Client, r request) ([]T, error) {
	values, _, err := allWithHeader[T](ctx, c, r)
	return values, err
}

func allWithHeader[T any](ctx context.Context, c *Client, r request) ([]T, http.Header, error) {
	reply, err := c.send(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	defer reply.Close()
	var values []T
	err = readLines(reply, func(value T) error {
		values = append(values, value)
		return nil
	})
	return values, reply.header, err
}

func one[T any](ctx context.Context, c *Client, r request) (value T, err error) {
	reply, err := c.send(ctx, r)
	if err != nil {
		return value, err
	}
	defer reply.Close()
	if err := json.UnmarshalRead(reply, &value); err != nil {
		return value, reply.explain(err)
	}
	return value, nil
}
