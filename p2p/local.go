package p2p

import (
	"bytes"
	"context"
	"sync"
)

// What a host says to itself goes straight to its handler. Frames are copied
// on the way, as the network would, so that each side owns what it receives.

func (h *Host) deliverLocally(outbox *queue) {
	ctx := h.tasks.ctx
	select {
	case <-h.serving:
	case <-ctx.Done():
	}
	for outbox.await(ctx) {
		for _, f := range outbox.take() {
			if ctx.Err() == nil && h.self.Admitted() {
				h.handler.Message(h.self, bytes.Clone(f.body))
			}
		}
	}
}

func (h *Host) callLocally(ctx context.Context, request []byte) ([]byte, error) {
	var reply []byte
	err := h.locally(ctx, func(ctx context.Context) {
		reply = h.handler.Call(ctx, h.self, bytes.Clone(request))(nil)
	})
	if err != nil {
		return nil, err
	}
	if len(reply) > MaxFrame {
		return nil, errOversizeReply
	}
	return reply, nil
}

func (h *Host) subscribeLocally(ctx context.Context, request []byte, each func([]byte) error) error {
	if err := admittedOnly(h.self); err != nil {
		return err
	}
	var (
		sending sync.Mutex
		left    error // what each returned
	)
	err := h.locally(ctx, func(ctx context.Context) {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		h.handler.Feed(ctx, h.self, bytes.Clone(request), func(body []byte) error {
			if err := checkSize("frame", len(body), MaxFrame); err != nil {
				return err
			}
			sending.Lock()
			defer sending.Unlock()
			if ctx.Err() == nil {
				if left = each(bytes.Clone(body)); left != nil {
					leave()
				}
			}
			return ctx.Err()
		})
	})
	sending.Lock()
	defer sending.Unlock()
	if left != nil {
		return left
	}
	return err
}

// locally runs one of the handler's methods as a task, and fails if it was cut short.
func (h *Host) locally(ctx context.Context, method func(context.Context)) error {
	select {
	case <-h.serving:
	default:
		return notServing(h.ID())
	}
	if !h.tasks.enter() {
		return errClosed
	}
	defer h.tasks.leave()
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.tasks.ctx, cancel)()
	method(bounded)
	switch {
	case ctx.Err() != nil:
		return gaveUp(ctx, h.ID())
	case h.tasks.ctx.Err() != nil:
		return errClosed
	default:
		return nil
	}
}
