package cli

import (
	"errors"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/groups/backup"
	"kairan/groups/peer"
	"kairan/web/api"
)

const progressEvery = time.Second

func backupCommand() *cli.Command {
	return &cli.Command{
		Name:      "backup",
		ArgsUsage: "FILE",
		Usage:     "write all that it takes to restore a lost manager",
		Description: `Run it on a manager's home, with its peer running or not; posting goes on. FILE
holds the owner's and the manager's keys, so keep it secret. It is read back and
checked, and replaces nothing but an earlier backup of this network.

Examples:
  kairan admin backup kairan.backup
  kairan admin backup kairan.backup --owner-key /media/stick/owner.key`,
		Flags:  []cli.Flag{ownerKeyOption()},
		Action: action(backUp),
	}
}

func backUp(c *call) error {
	path, err := c.backupPath()
	if err != nil {
		return err
	}
	manifest, err := peer.Manifest(c.home(), c.ownerKey)
	if err != nil {
		return err
	}
	client, err := c.runningPeer()
	if err != nil {
		return err
	}
	source := func(visit func(backup.Entry) error) error { return peer.StoppedStores(c.home(), visit) }
	if client != nil {
		contacts, err := client.Contacts(c.ctx)
		if err != nil {
			return err
		}
		manifest.Meet(contacts)
		source = c.runningStores(client)
	}
	saved, err := backup.Save(c.ctx, path, manifest, source, c.progress())
	if errors.Is(err, api.ErrPeerGone) {
		return board.Errorf(api.ErrPeerGone, "no backup was made: %v", err).WithHint("try again, with the peer running or stopped")
	} else if err != nil {
		return err
	}
	err = c.out.result(struct {
		File    string    `json:"file"`
		Network string    `json:"network"`
		Made    time.Time `json:"made"`
		Bytes   int64     `json:"bytes"`
	}{path, saved.Network, saved.Made, saved.FileBytes}, "Backed up %s to %s (%s, checked)", saved.Network, path, size(saved.FileBytes))
	c.tell("It holds the owner's key and this manager's keys, so whoever has it can take over the network. Keep it secret, and on another machine.")
	return err
}

func (c *call) backupPath() (string, error) {
	if path := c.arg(0); path != "" && path != "-" {
		return path, nil
	}
	return "", misuse("FILE must be the name of a file").withHint("a backup is read more than once, so it cannot go through a pipe")
}

func (c *call) runningStores(client *api.Client) backup.Source {
	return func(visit func(backup.Entry) error) error {
		return client.Stores(c.ctx, func(e api.StoreEntry) error {
			entry := backup.Entry{Store: backup.Records, Key: e.Key, Value: e.Value}
			if e.Archive {
				entry.Store = backup.Archive
			}
			return visit(entry)
		})
	}
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

var stageNames = map[backup.Stage]string{
	backup.Copying:   "Copying the records and the archive",
	backup.Checking:  "Checking the backup",
	backup.Restoring: "Restoring the records and the archive",
}

// progress names each stage as it begins, and says how far a slow one has come.
func (c *call) progress() backup.Progress {
	var (
		current backup.Stage
		told    time.Time
	)
	return func(stage backup.Stage, bytes int64) {
		if stage != current {
			current, told = stage, time.Now()
			c.advise("%s", stageNames[stage])
		} else if time.Since(told) >= progressEvery {
			told = time.Now()
			c.advise("  %s so far", size(bytes))
		}
	}
}
