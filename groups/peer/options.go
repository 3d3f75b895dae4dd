package peer

import (
	"slices"

	"kairan/board"
	"kairan/groups/home"
	"kairan/p2p"
)

// CheckOptions refuses options that no peer could use.
func CheckOptions(options home.Options) error {
	for _, addresses := range [][]board.Address{options.Listen, options.Announce} {
		if len(addresses) > board.MaxAddresses {
			return board.Errorf(board.ErrInvalid, "%d addresses are too many: the limit is %d", len(addresses), board.MaxAddresses).
				WithHint("0.0.0.0 stands for every interface")
		}
	}
	for _, address := range options.Listen {
		if err := p2p.CheckAddress(address); err != nil {
			return err
		}
	}
	if (options.PortMap || options.LAN) && loopbackOnly(options.Listen) {
		return board.Errorf(board.ErrInvalid, "a peer that listens only on loopback cannot use --port-map or --lan").
			WithHint("give `--listen /ip4/0.0.0.0/tcp/0`, or `--port-map=false --lan=false`")
	}
	_, err := announced(options.Announce, orDefault(options.Listen))
	return err
}

// hostConfig describes the host of a running peer. Its options have been checked.
func hostConfig(key board.Key, options, saved home.Options) p2p.Config {
	return p2p.Config{
		Key:    key,
		Listen: keepPorts(options.Listen, saved.Listen),
		Ports:  PortsToKeep,
		Announce: func(listening []board.Address) []board.Address {
			addresses, _ := announced(options.Announce, listening)
			return addresses
		},
		Relay:    !options.NoServe,
		MapPorts: options.PortMap,
		LAN:      options.LAN,
	}
}

func orDefault(listen []board.Address) []board.Address {
	if len(listen) == 0 {
		return p2p.DefaultListen()
	}
	return listen
}

// CheckListen refuses addresses on which a peer could not listen now.
func CheckListen(listen []board.Address) error {
	host, err := p2p.New(p2p.Config{Key: board.NewKey(), Listen: listen})
	if err != nil {
		return err
	}
	return host.Close()
}

// loopbackOnly reports whether a home's traffic must stay on this machine.
func loopbackOnly(listen []board.Address) bool {
	return len(listen) > 0 && !slices.ContainsFunc(listen, func(a board.Address) bool { return !p2p.IsLoopback(a) })
}
