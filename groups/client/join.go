package client

import (
	"context"

	"kairan/board"
	"kairan/groups/wire"
)

// AddDevice has the manager certify the calling peer as one more of this author's.
func (c *Client) AddDevice(ctx context.Context, peer board.PeerID) (board.Certificate, error) {
	response, err := c.askManager(ctx, c.lookupDeadline(), &wire.Request{Kind: &wire.Request_AddDevice{AddDevice: &wire.AddDevice{}}})
	if err != nil {
		return board.Certificate{}, err
	}
	return c.welcomed(response, peer)
}

// Join trades an invite's secret for the network's name and a certificate of
// this client's author and the calling peer. It is the one thing that a client
// without a certificate can do.
func (c *Client) Join(ctx context.Context, secret board.InviteSecret, peer board.PeerID) (name string, _ board.Certificate, _ error) {
	network, author := c.identity.Network, c.identity.Key.Author()
	join := &wire.Join{Secret: secret[:], Author: author[:], Proof: board.Delegate(network, c.identity.Key, peer)}
	response, err := c.askWhenReady(ctx, &wire.Request{Kind: &wire.Request_Join{Join: join}})
	if err != nil {
		return "", board.Certificate{}, err
	}
	certificate, err := c.welcomed(response, peer)
	return response.GetWelcome().GetName(), certificate, err
}

// welcomed checks the certificate that the manager has sent for a peer.
func (c *Client) welcomed(response *wire.Response, peer board.PeerID) (board.Certificate, error) {
	certificate, err := board.OpenCertificate(c.identity.Network, response.GetWelcome().GetCertificate())
	if err != nil || certificate.Author != c.identity.Key.Author() || certificate.Peer != peer || c.Mandate().Seal == nil {
		return board.Certificate{}, board.Errorf(board.ErrContradiction, "the manager sent a false certificate")
	}
	return certificate, nil
}
