package cli

import (
	"github.com/urfave/cli/v2"

	"kairan/web/api"
)

func eraseCommand() *cli.Command {
	return &cli.Command{
		Name:  "erase",
		Usage: "wipe deleted text from this home's files now",
		Description: `Anyone may run it, whether or not the home's peer is running. A running peer does
the same by itself within an hour of a deletion. It rewrites the home's stores, so it
needs as much free space as the larger of them takes. Backups are left as they are.

Examples:
  kairan admin erase`,
		Action: connected(erase),
	}
}

func erase(c *call, client *api.Client) error {
	erasure, err := client.Erase(c.ctx)
	if err != nil {
		return err
	}
	for _, warning := range erasure.Warnings {
		remark("warning: %s", warning)
	}
	if len(erasure.Warnings) > 0 {
		remark("hint: run `%s` again once the cause is gone", c.spell("admin erase"))
		return c.out.result(erasure, "Erased the deleted text that this home knows of")
	}
	return c.out.result(erasure, "Erased all deleted text from this home's files")
}
