package home

import (
	"encoding/hex"
	"errors"

	"kairan/board"
)

const membershipFile = "network.json"

// A Membership ties a home to its network.
type Membership struct {
	Name        string
	Network     board.NetworkID
	Certificate board.Seal
	Managers    []board.Contact // as the invite gave them
	Mandate     board.Mandate
}

type membershipDocument struct {
	header
	Name        string          `json:"name"`
	Network     string          `json:"network"`
	Certificate board.Seal      `json:"certificate"`
	Managers    []board.Contact `json:"managers"`
	Mandate     board.Seal      `json:"mandate"`
}

func (membershipDocument) file() string { return membershipFile }

// Membership reads the home's membership. It fails with [board.ErrNotFound] if
// the home belongs to no network.
func (h Home) Membership() (Membership, error) {
	var saved membershipDocument
	if err := h.load(&saved); missing(err) {
		return Membership{}, board.Errorf(board.ErrNotFound, "%s does not belong to a network yet", h.dir).
			WithHint("start one with `kairan peer --new NAME`, help to host one with `kairan peer --join INVITE`, " +
				"or just read and post with `kairan join INVITE`")
	} else if err != nil {
		return Membership{}, err
	}
	membership, err := saved.open()
	if err != nil {
		return Membership{}, h.malformed(membershipFile, err.Error())
	}
	return membership, nil
}

func (d membershipDocument) open() (Membership, error) {
	network, err := hex.DecodeString(d.Network)
	if err != nil || len(network) != len(board.NetworkID{}) {
		return Membership{}, errors.New(`"network" is not a network's ID`)
	}
	if len(d.Managers) == 0 {
		return Membership{}, errors.New("it names no manager")
	}
	mandate, err := board.OpenMandate(board.NetworkID(network), d.Mandate)
	if err != nil {
		return Membership{}, errors.New(`"mandate" is not the owner's list of managers`)
	}
	return Membership{
		Name:        d.Name,
		Network:     board.NetworkID(network),
		Certificate: d.Certificate,
		Managers:    d.Managers,
		Mandate:     mandate,
	}, nil
}

// SaveMembership replaces the home's membership.
func (h Home) SaveMembership(m Membership) error { return h.save(m.document()) }

func (m Membership) document() membershipDocument {
	return membershipDocument{
		header:      header{documentVersion},
		Name:        m.Name,
		Network:     m.Network.String(),
		Certificate: m.Certificate,
		Managers:    m.Managers,
		Mandate:     m.Mandate.Seal,
	}
}

// Identity returns the author key together with the certificate that names it.
func (h Home) Identity(m Membership) (board.Identity, error) {
	certificate, err := board.OpenCertificate(m.Network, m.Certificate)
	if err != nil {
		return board.Identity{}, h.damaged(membershipFile, err.Error())
	}
	key, err := h.certifiedKey(AuthorKey, func(key board.Key) bool { return key.Author() == certificate.Author })
	if err != nil {
		return board.Identity{}, err
	}
	return board.Identity{Network: m.Network, Key: key, Certificate: certificate}, nil
}

// CertifiedPeerKey returns the peer key, if it is the one that is certified.
func (h Home) CertifiedPeerKey(certificate board.Certificate) (board.Key, error) {
	return h.certifiedKey(PeerKey, func(key board.Key) bool { return key.Peer() == certificate.Peer })
}

func (h Home) certifiedKey(name KeyName, certified func(board.Key) bool) (board.Key, error) {
	const hint = "restore the file from a backup of this home, or join again in a new home with --home DIR"
	key, err := h.Key(name)
	switch {
	case errors.Is(err, board.ErrNotFound):
		return board.Key{}, board.Errorf(board.ErrDamaged, "%s is missing", h.path(name.file())).WithHint(hint)
	case err != nil:
		return board.Key{}, err
	case !certified(key):
		return board.Key{}, h.damaged(name.file(), "it is not the key that this home joined with").WithHint(hint)
	}
	return key, nil
}
