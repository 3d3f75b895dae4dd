package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/backup"
	"kairan/groups/peer"
)

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name:      "restore",
		ArgsUsage: "FILE",
		Usage:     "bring a lost manager back from a backup, in a new home",
		Description: `The home becomes the network's only manager, and learns from the groups what has
happened since the backup. Any other manager is deposed, and invites made since
are forgotten. The whole file is checked before anything changes.

Examples:
  kairan admin restore kairan.backup
  kairan admin restore kairan.backup --home new --generation 3`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "generation", Usage: "count this as the network's restore number `N` (default: one more than any peer knows of)"},
			toggle("force", "restore even though a manager still answers"),
		},
		Action: action(restore),
	}
}

func restore(c *call) error {
	path, err := c.backupPath()
	if err != nil {
		return err
	}
	options := peer.RestoreOptions{Force: c.Bool("force"), Progress: c.progress()}
	if options.Generation, err = c.generation(); err != nil {
		return err
	}
	if err := c.home().CheckEmpty(); err != nil {
		return err
	}
	file, err := backup.Open(c.ctx, path, options.Progress)
	if err != nil {
		return err
	}
	defer file.Close()
	c.advise("It is a backup of %s, made on %s, with %s of data.", file.Network, file.Made.Local().Format(time.DateTime), size(file.Total()))
	c.advise("Asking the network's peers who manages it now")
	done, err := peer.Restore(c.ctx, c.home(), file, options)
	if err != nil {
		return err
	}
	c.warnOfRestore(done)
	err = c.out.result(struct {
		Network    string           `json:"network"`
		Peer       board.PeerID     `json:"peer"`
		Made       time.Time        `json:"made"`
		Generation board.Generation `json:"generation"`
		Deposed    []board.PeerID   `json:"deposed"`
	}{file.Network, done.Peer, file.Made, done.Generation, done.Deposed}, "Restored %s in %s, as generation %d", file.Network, c.home().Dir(), done.Generation)
	c.adviseAfterRestore(done)
	return err
}

func (c *call) generation() (board.Generation, error) {
	if !c.IsSet("generation") {
		return 0, nil
	}
	number, err := strconv.ParseUint(c.String("generation"), 10, 32)
	if err != nil || number == 0 || board.Generation(number) > board.MaxGeneration {
		return 0, misuse("--generation cannot be %.40q", c.String("generation")).withHint("give a whole number from 1 to %d", board.MaxGeneration)
	}
	return board.Generation(number), nil
}

func (c *call) warnOfRestore(done peer.Restored) {
	if !done.Heard && !c.IsSet("generation") {
		remark("warning: no peer answered, so the generation comes from the backup alone; if the network has been restored since, restore in another home with a higher --generation")
	}
	if len(done.Answering) > 0 {
		remark("warning: a manager still answers (%s), and stands down once it hears of this one", board.ShortList(done.Answering))
	}
	if len(done.Deposed) > 0 {
		remark("warning: this deposes %s; `%s` makes a peer a manager again", board.ShortList(done.Deposed), c.spell("admin add-manager PEER"))
	}
	if len(done.Taken) > 0 {
		remark("warning: %s is taken, so the peer will choose another port; old invites then work only through their other peers", strings.Join(texts(done.Taken), ", "))
	}
	if len(done.Foreign) > 0 {
		remark("warning: this machine cannot listen on %s, so the peer needs --listen", strings.Join(texts(done.Foreign), ", "))
	}
}

func (c *call) adviseAfterRestore(done peer.Restored) {
	c.advise("")
	c.advise("Start its peer, with --listen and --announce if its address is new, and never the old one again:")
	c.advise("  %s", c.spell("peer"))
	c.advise("It takes each group back once the members have answered; until then `kairan status` says whom it waits for.")
	if !done.Heard {
		c.advise("If the old manager was the only peer, the deletions and bans since the backup must be made again.")
		c.advise("The posts since are lost but may have been seen, so its threads take no more. This continues each in a new thread:")
		c.advise("  %s", c.spell("admin recover 1"))
	}
	c.advise("The owner's key is now owner.key in this home; it may be moved offline.")
}
