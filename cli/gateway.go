package cli

import (
	"kairan/groups/home"
	"kairan/web"
)

const gatewayFlag = "2ch"

func (c *call) turnsGatewayOff() bool {
	return c.IsSet(gatewayFlag) && (c.String(gatewayFlag) == "off" || c.String(gatewayFlag) == "")
}

func (c *call) checkGateway() error {
	if !c.IsSet(gatewayFlag) || c.turnsGatewayOff() {
		return nil
	}
	_, err := web.GatewayDoor.Parse(c.String(gatewayFlag))
	return err
}

func (c *call) wantsGateway(saved home.Options) bool {
	return !c.turnsGatewayOff() && (c.IsSet(gatewayFlag) || saved.Gateway != "")
}

// showGateway gives the address that a browser is set up with.
func showGateway(out *output, root string) {
	if root != "" {
		out.field("2ch menu", root+"bbsmenu.html")
	}
}
