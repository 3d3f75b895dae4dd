// Kairan is a bulletin board that a community hosts on its own machines.
// Run `kairan help` for its commands.
package main

import (
	"os"

	"kairan/cli"
)

func main() { os.Exit(cli.Main()) }
