package board

import (
	"slices"

	"kairan/board/boardpb"
)

// An Address is a multiaddr, such as /ip4/192.0.2.7/tcp/4001.
type Address string

// MaxAddresses bounds the addresses kept or passed on for one peer.
const MaxAddresses = 16

// A Contact says where a peer may be found. It is only a hint: the connection
// itself proves who answered.
type Contact struct {
	Peer      PeerID    `json:"peer"`
	Addresses []Address `json:"addresses"`
}

// With returns the contact with further addresses after its own, up to the limit.
func (c Contact) With(more []Address) Contact {
	c.Addresses = slices.Clone(c.Addresses)
	for _, address := range more {
		if len(c.Addresses) < MaxAddresses && !slices.Contains(c.Addresses, address) {
			c.Addresses = append(c.Addresses, address)
		}
	}
	return c
}

// Proto returns the contact's protobuf form.
func (c Contact) Proto() *boardpb.Contact {
	record := &boardpb.Contact{Peer: c.Peer[:]}
	for _, address := range c.Addresses {
		record.Addresses = append(record.Addresses, string(address))
	}
	return record
}

// ContactFrom is the inverse of [Contact.Proto].
func ContactFrom(record *boardpb.Contact) Contact {
	contact := Contact{Peer: From[PeerID](record.GetPeer())}
	addresses := record.GetAddresses()
	for _, address := range addresses[:min(len(addresses), MaxAddresses)] {
		contact.Addresses = append(contact.Addresses, Address(address))
	}
	return contact
}
