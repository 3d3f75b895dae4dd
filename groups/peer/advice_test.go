package peer

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"kairan/board"
	"kairan/groups/home"
	"kairan/p2p"
)

func TestAdvice(t *testing.T) {
	var (
		lan    = []board.Address{"/ip4/192.168.1.7/tcp/1", "/ip4/127.0.0.1/tcp/1"}
		public = []board.Address{"/dns4/example.org/tcp/1"}
	)
	for name, test := range map[string]struct {
		change func(*Diagnosis)
		access Access
		says   string // in the one advice, if any is due
	}{
		"a usual router":    {func(*Diagnosis) {}, AccessPunching, ""},
		"a hard router":     {func(d *Diagnosis) { d.Punchable = false }, AccessRelay, "forward TCP port 1 and UDP port 2 from"},
		"no QUIC":           {func(d *Diagnosis) { d.QUIC = false }, AccessRelay, "quic-v1"},
		"a forwarded port":  {func(d *Diagnosis) { d.Open, d.Punchable = public, false }, AccessDirect, ""},
		"one LAN":           {func(d *Diagnosis) { d.Open = lan }, AccessLAN, ""},
		"mapping fails":     {func(d *Diagnosis) { d.options.PortMap, d.Mapped = true, lan }, AccessPunching, "UPnP"},
		"a silent member":   {func(d *Diagnosis) { d.Routes[1].Err = errors.New("off") }, AccessPunching, "switched off"},
		"a silent manager":  {func(d *Diagnosis) { d.Routes[0].Err, d.Checked = errors.New("off"), false }, AccessUnknown, "no manager answers"},
		"a shut manager":    {func(d *Diagnosis) { d.Manager, d.Addresses = true, public }, AccessPunching, "cannot dial this manager"},
		"a manager at home": {func(d *Diagnosis) { d.Manager, d.Open = true, lan }, AccessLAN, "only on this LAN or VPN, since"},
		"a manager with IPv6": {func(d *Diagnosis) {
			d.Manager, d.Checked, d.Addresses = true, false, []board.Address{"/ip6/2400::7/tcp/1", lan[0]}
		}, AccessUnknown, "over IPv6"},
	} {
		d := Diagnosis{
			Standing: p2p.Standing{Checked: true, QUIC: true, Punchable: true},
			Running:  true, Addresses: lan, Routes: []Route{{}, {Group: 1}}, options: home.Options{Listen: bothFamilies},
		}
		test.change(&d)
		assert.Equal(t, test.access, d.Access(), name)
		if advice := d.Advice(); test.says == "" {
			assert.Empty(t, advice, name)
		} else if assert.Len(t, advice, 1, name) {
			assert.Contains(t, advice[0].Problem+advice[0].Hint, test.says, name)
		}
	}
}

func TestANameIsJudgedOnlyByItsOwnVersionOfIP(t *testing.T) {
	four, otherFour, six := netip.MustParseAddr("11.0.0.1"), netip.MustParseAddr("11.0.0.2"), netip.MustParseAddr("2400::7")
	assert.True(t, mayLeadTo([]netip.Addr{otherFour, four}, []netip.Addr{four}))
	assert.True(t, mayLeadTo([]netip.Addr{four}, []netip.Addr{six}))
	assert.False(t, mayLeadTo([]netip.Addr{otherFour}, []netip.Addr{four, six}))
	assert.False(t, mayLeadTo(nil, []netip.Addr{four}))
}
