package peer

import (
	"regexp"
	"slices"

	"kairan/board"
	"kairan/groups/home"
	"kairan/p2p"
)

// CheckOptions refuses addresses that no peer could use.
func CheckOptions(options home.Options) error {
	for _, addresses := range [][]board.Address{options.Listen, options.Announce} {
		if len(addresses) > board.MaxAddresses {
			return board.Errorf(board.ErrInvalid, "%d addresses are too many: the limit is %d", len(addresses), board.MaxAddresses).
				WithHint("0.0.0.0 stands for every interface")
		}
		for _, address := range addresses {
			if err := p2p.CheckAddress(address); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckListen refuses addresses on which a peer could not listen now.
func CheckListen(listen []board.Address) error {
	host, err := p2p.New(p2p.Config{Key: board.NewKey(), Listen: listen})
	if err != nil {
		return err
	}
	return host.Close()
}

var portPattern = regexp.MustCompile(`/(tcp|udp)/[0-9]+`)

// keepPorts gives each address with port 0 the port that it got before, since
// that is where invites and other peers look for this one.
func keepPorts(wanted, before []board.Address) []board.Address {
	if len(wanted) == 0 {
		wanted = p2p.DefaultListen()
	}
	kept := slices.Clone(wanted)
	for _, old := range before {
		anyPort := board.Address(portPattern.ReplaceAllString(string(old), "/$1/0"))
		if at := slices.Index(kept, anyPort); at >= 0 {
			kept[at] = old
		}
	}
	return kept
}

// loopbackOnly reports whether a home's traffic must stay on this machine.
func loopbackOnly(listen []board.Address) bool {
	return len(listen) > 0 && !slices.ContainsFunc(listen, func(a board.Address) bool { return !p2p.IsLoopback(a) })
}
