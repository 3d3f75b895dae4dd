package cli

import (
	"cmp"
	"context"
	"math"
	"os"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/home"
	"kairan/groups/peer"
	"kairan/web"
)

func peerCommand() *cli.Command {
	return &cli.Command{
		Name:  "peer",
		Usage: "run this home's peer: start, join or resume a network",
		Description: `The peer runs until Ctrl-C, and then hands its threads over to others. It
remembers its flags and its ports, so after the first time ` + "`kairan peer`" + ` is
enough; a flag given again replaces what was saved.

Examples:
  kairan peer --new "My board"
  kairan peer --join kairan1...
  kairan peer --announce board.example.org
  kairan peer`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "new", Usage: "found a network called `NAME`, with this peer as its manager"},
			&cli.StringFlag{Name: "join", Usage: "join the network of an `INVITE`, and offer to hold threads"},
			toggle("no-serve", "hold no threads and relay nothing for others (--no-serve=false offers again)"),
			&cli.StringFlag{Name: "quota", Usage: "store at most `SIZE` of threads, such as 500MB (default: 0, no limit)"},
			&cli.StringSliceFlag{Name: "listen", Usage: "listen for peers on a `MULTIADDR` (default: every interface)"},
			&cli.StringSliceFlag{Name: "announce", Usage: "tell peers to find this one at `ADDR`: a name or IP address, perhaps with :PORT, or a multiaddr (\"\" forgets them)"},
			toggle("port-map", "ask the router to forward this peer's ports, by UPnP or NAT-PMP"),
			toggle("lan", "find peers on the LAN, and be found there, by multicast DNS"),
			&cli.StringFlag{Name: "http", Usage: "serve the page and the local API on a loopback `ADDR` (default: a free port)"},
			&cli.StringFlag{Name: gatewayFlag, Usage: "serve 2channel browsers on a loopback `ADDR`, such as 127.0.0.1:0 for a free port (--2ch off stops that)"},
			&cli.StringFlag{Name: "log", Value: "text", Usage: "write this run's log as `FORMAT`: text or json"},
			&cli.StringFlag{Name: "log-level", Value: "info", Usage: "log from `LEVEL` up in this run: debug, info, warn or error"},
		},
		Action: action(runPeer),
	}
}

// runPeer checks all that it can before it founds or joins, so that a refused
// command leaves no half-made network.
func runPeer(c *call) (err error) {
	h := c.home()
	saved, err := h.Options()
	if err != nil {
		return err
	}
	options, err := c.peerOptions(saved)
	if err != nil {
		return err
	}
	entries, err := c.peerLog()
	if err != nil {
		return err
	}
	defer entries.open() // they may explain a failure to start
	enter, err := c.entrance(h, options.Listen)
	if err != nil {
		return err
	}
	s, err := claimStation(h, options)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.close()) }()
	if s.api, err = listen(web.APIDoor, c.String("http"), &s.options.HTTP, entries.remark); err != nil {
		return err
	}
	if !c.wantsGateway(options) {
		s.options.Gateway = ""
	} else if s.gateway, err = listen(web.GatewayDoor, c.String(gatewayFlag), &s.options.Gateway, entries.remark); err != nil {
		return err
	}
	if c.IsSet("new") || c.IsSet("join") {
		if err := peer.CheckListen(options.Listen); err != nil {
			return err
		}
	}
	if err := enter(); err != nil {
		return err
	}
	return c.serve(s, entries)
}

// entrance checks --new and --join, and returns the step that they ask for.
func (c *call) entrance(h home.Home, listen []board.Address) (enter func() error, err error) {
	switch {
	case c.IsSet("new") && c.IsSet("join"):
		return nil, misuse("--new and --join do not go together").withHint("a home belongs to one network; choose one")
	case c.IsSet("new"):
		return func() error { return peer.Found(h, c.String("new")) }, board.CheckNetworkName(c.String("new"))
	case c.IsSet("join"):
		invite, err := board.ParseInvite(c.String("join"))
		return func() error { return peer.Join(c.ctx, h, invite, listen) }, err
	default:
		_, err := h.Membership()
		return func() error { return nil }, err
	}
}

// peerOptions lays the flags that were given over the saved options.
func (c *call) peerOptions(options home.Options) (home.Options, error) {
	if c.IsSet("listen") {
		options.Listen = c.addresses("listen")
	}
	if c.IsSet("announce") {
		options.Announce = c.addresses("announce")
	}
	for flag, option := range map[string]*bool{"no-serve": &options.NoServe, "port-map": &options.PortMap, "lan": &options.LAN} {
		if c.IsSet(flag) {
			*option = c.Bool(flag)
		}
	}
	if c.IsSet("quota") {
		bytes, err := humanize.ParseBytes(c.String("quota"))
		hasUnit := strings.ContainsFunc(c.String("quota"), unicode.IsLetter)
		if err != nil || bytes > math.MaxInt64 || (!hasUnit && c.String("quota") != "0") {
			return options, misuse("--quota cannot be %.40q", c.String("quota")).withHint("give a size such as 500MB or 2GiB, with its unit, or 0 for no limit")
		}
		options.Quota = int64(bytes)
	}
	var err error
	if c.String("http") != "" {
		_, err = web.APIDoor.Parse(c.String("http"))
	}
	if err := cmp.Or(err, c.checkGateway(), peer.CheckOptions(options)); err != nil {
		return options, misused(err)
	}
	return options, nil
}

func (c *call) addresses(flag string) (addresses []board.Address) {
	for _, address := range c.StringSlice(flag) {
		// An empty --listen is kept and refused: it must not mean every interface.
		if address != "" || flag == "listen" {
			addresses = append(addresses, board.Address(address))
		}
	}
	return addresses
}

// serve runs the peer and its API until a signal or a failure stops them.
func (c *call) serve(s *station, entries *peerLog) error {
	if err := s.start(entries.Logger); err != nil {
		return err
	}
	_ = c.announce(s) // others depend on this peer, even if nobody reads its output
	if narrow := peer.InviteAdvice(s.peer.Addresses()); c.IsSet("new") && narrow != nil {
		warnOfNarrowInvites(entries, *narrow, s.options.PortMap)
	}
	entries.open()
	go returnMemory(c.ctx)
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	select {
	case <-c.ctx.Done():
		leave(context.WithoutCancel(c.ctx), s.peer, entries)
		return nil
	case err := <-s.peer.Failed():
		return err
	}
}

// leave hands over politely. A peer that cannot stops all the same.
func leave(ctx context.Context, running *peer.Peer, entries *peerLog) {
	entries.remark("Handing over and stopping; Ctrl-C again stops at once.")
	err := running.Leave(ctx)
	if running.IsManager() {
		_ = running.Checkpoint(ctx) // without it, this is no worse than a crash
	}
	switch {
	case err != nil:
		entries.remark("warning: stopping without a handover: %v", err)
	case running.IsManager():
		entries.remark("Stopped. %s", withoutManager(len(running.Mandate().Managers)))
	default:
		entries.remark("Handed over.")
	}
}
