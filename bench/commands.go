package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"kairan/board"
	"kairan/groups/home"
	"kairan/web/api"
)

const commandRuns = 30

// A face is one of a user's ways into Kairan. Reading and listing return how
// many posts or threads were shown.
type face interface {
	post(ctx context.Context, thread board.Alias, text string) (api.Receipt, error)
	read(ctx context.Context, thread board.Alias) (int, error)
	list(ctx context.Context) (int, error)
}

// timeCommands works from homes that hold no threads themselves.
func timeCommands(ctx context.Context, t *trial) error {
	c := t.cluster.(*kairanCluster)
	if err := fill(ctx, t); err != nil {
		return err
	}
	visitor, err := c.join(ctx, "visitor")
	if err != nil {
		return err
	}
	resident, err := c.servePeer(ctx, "resident", "--join", c.invite.String(), "--no-serve")
	if err != nil {
		return err
	}
	local, err := localAPI(resident)
	if err != nil {
		return err
	}
	for _, way := range []struct {
		name string
		face face
	}{
		{"no-peer", commandFace{c.network, visitor}},
		{"with-peer", commandFace{c.network, resident}},
		{"api", apiFace{local}},
	} {
		if err := timeFace(ctx, t, c.aliases[:], way.name, way.face); err != nil {
			return err
		}
	}
	return nil
}

// timeFace posts to the first thread and reads the last, which so keeps its
// length. After the warm-up, the home knows the routes and signatures of both.
func timeFace(ctx context.Context, t *trial, aliases []board.Alias, name string, f face) error {
	post := func(ctx context.Context, _, thread int, text string) (int, error) {
		receipt, err := f.post(ctx, aliases[thread], text)
		return everyMember.confirmed(receipt.Number, receipt.Copies, err)
	}
	read := func(ctx context.Context, _, _ int) error {
		shown, err := f.read(ctx, aliases[threads-1])
		return cmp.Or(err, expect(shown, threadPosts, "posts"))
	}
	list := func(ctx context.Context, _, _ int) error {
		shown, err := f.list(ctx)
		return cmp.Or(err, expect(shown, threads, "threads"))
	}
	for _, command := range []struct {
		name string
		load func(runs int) load
	}{
		{"post", func(runs int) load { return t.sending(post, 1, runs, 1) }},
		{"read", func(runs int) load { return load{workers: 1, steps: runs, step: read} }},
		{"list", func(runs int) load { return load{workers: 1, steps: runs, step: list} }},
	} {
		if err := prepare(ctx, command.load(commandRuns/warmUpShare)); err != nil {
			return err
		}
		if err := t.measure(ctx, "commands-"+command.name+"-"+name, milliseconds, command.load(commandRuns)); err != nil {
			return err
		}
	}
	return nil
}

// commandFace runs the kairan program, from its start to its exit.
type commandFace struct {
	network *network
	home    home.Home
}

func (f commandFace) post(ctx context.Context, thread board.Alias, text string) (receipt api.Receipt, err error) {
	printed, err := f.network.run(ctx, f.home, "post", "--json", thread.String(), text)
	if err == nil {
		err = json.Unmarshal(printed, &receipt)
	}
	return receipt, err
}

func (f commandFace) read(ctx context.Context, thread board.Alias) (int, error) {
	printed, err := f.network.run(ctx, f.home, "read", thread.String())
	return bytes.Count(printed, []byte(textMark)), err
}

func (f commandFace) list(ctx context.Context) (int, error) {
	printed, err := f.network.run(ctx, f.home, "list")
	return bytes.Count(printed, []byte(titleMark)), err
}

// apiFace calls a running peer's local API.
type apiFace struct{ client *api.Client }

func (f apiFace) post(ctx context.Context, thread board.Alias, text string) (api.Receipt, error) {
	return f.client.Post(ctx, thread, api.Draft{Text: text}, api.Delivery{})
}

func (f apiFace) read(ctx context.Context, thread board.Alias) (shown int, err error) {
	err = f.client.Read(ctx, thread, api.ReadOptions{},
		func(api.Heading) error { return nil },
		func(api.Post) error { shown++; return nil })
	return shown, err
}

func (f apiFace) list(ctx context.Context) (int, error) {
	listed, _, err := f.client.Threads(ctx, "")
	return len(listed), err
}
