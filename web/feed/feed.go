// Package feed makes Atom feeds of boards and threads. It keeps nothing between
// calls, so a post leaves every feed as soon as it is deleted.
package feed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"kairan/board"
	"kairan/board/dat"
	"kairan/groups/client"
)

// Extension ends the name of every feed.
const Extension = ".atom"

const (
	maxThreads  = 30  // in a board's feed
	maxPosts    = 100 // in a thread's
	readsAtOnce = 8
)

// A Reader is the part of a [client.Client] that feeds are made from.
type Reader interface {
	Boards(context.Context) ([]board.Board, error)
	List(context.Context, board.Name) (client.Listing, error)
	Read(context.Context, board.Alias, client.ReadOptions, func(client.Page) error) error
}

// A Source makes the feeds of one network.
type Source struct {
	Reader  Reader
	Network board.NetworkID
	Name    string // the network's
	Page    string // the URL of the web page, which entries link to
	Root    string // the URL that the feeds' names are added to
}

// Board returns the threads that were bumped last, each with its first post.
func (s Source) Board(ctx context.Context, name board.Name) (Feed, error) {
	boards, err := s.Reader.Boards(ctx)
	if err != nil {
		return Feed{}, err
	}
	listing, err := s.Reader.List(ctx, name)
	if err != nil {
		return Feed{}, err
	}
	found, err := board.Find(boards, name)
	if err != nil {
		return Feed{}, err
	}
	threads := listing.Threads
	slices.SortStableFunc(threads, func(a, b client.Listed) int { return b.Bumped.Compare(a.Bumped) }) // a pin is no news
	feed := s.feed(string(name), found.Title)
	feed.Entries, err = s.threadEntries(ctx, threads[:min(len(threads), maxThreads)])
	return feed, err
}

// threadEntries leaves out a thread that cannot be read, so that one silent
// group does not hide the others' news.
func (s Source) threadEntries(ctx context.Context, threads []client.Listed) ([]entry, error) {
	entries := make([]entry, len(threads))
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for i, thread := range threads {
		reads.Go(func() error {
			return s.Reader.Read(ctx, thread.Thread, client.ReadOptions{Range: board.Range{From: 1, To: 1}}, func(page client.Page) error {
				if !page.Deleted && len(page.Posts) > 0 {
					entries[i] = s.threadEntry(page, thread.Bumped)
				}
				return nil
			})
		})
	}
	err := reads.Wait()
	if entries = slices.DeleteFunc(entries, func(e entry) bool { return e.ID == "" }); len(entries) == 0 {
		return nil, err
	}
	return entries, nil
}

func (s Source) threadEntry(page client.Page, bumped time.Time) entry {
	// A deleted first post leaves the thread, which others have written in.
	first := &page.Posts[0]
	e := s.entry(page.Thread.String(), titleOf(page), first)
	if first.IsDeleted() {
		e.Author = s.Name
	}
	if bumped.After(e.Updated) {
		e.Updated = bumped.UTC()
	}
	return e
}

// Thread returns a thread's last posts, newest first.
func (s Source) Thread(ctx context.Context, alias board.Alias) (Feed, error) {
	var (
		last    client.Page
		entries []entry
	)
	err := s.Reader.Read(ctx, alias, client.ReadOptions{Range: board.Range{Last: maxPosts}}, func(page client.Page) error {
		last = page
		for i := range page.Posts {
			if post := &page.Posts[i]; !post.IsDeleted() {
				entries = append(entries, s.entry(fmt.Sprintf("%s/%d", alias, post.Number), fmt.Sprintf("%d: %s", post.Number, titleOf(page)), post))
			}
		}
		return nil
	})
	if err != nil {
		return Feed{}, err
	}
	if last.Deleted {
		return Feed{}, board.Errorf(board.ErrNotFound, "%s has been deleted", alias).WithHint("remove its feed from your reader")
	}
	feed := s.feed(alias.String(), titleOf(last))
	if last.Next != (board.Alias{}) {
		feed.Links = append(feed.Links, s.feedLink("related", last.Next.String()))
	}
	slices.Reverse(entries)
	feed.Entries = entries
	return feed, nil
}

func titleOf(page client.Page) string { return cmp.Or(page.Title, page.Thread.String()) }

func (s Source) feed(path, title string) Feed {
	return Feed{
		ID: s.id("feed/" + path), Title: text(title), Subtitle: text(s.Name), Author: s.Name,
		Links: []link{s.feedLink("self", path), s.pageLink(path)},
	}
}

func (s Source) entry(path, title string, post *board.Post) entry {
	by := post.Byline()
	author := cmp.Or(by.Name, dat.Nameless)
	if by.ID != "" {
		author += " ID:" + by.ID
	}
	return entry{
		ID: s.id("entry/" + path), Title: text(title), Published: by.Time.UTC(), Updated: by.Time.UTC(),
		Author: author, Link: s.pageLink(path), Content: text(post.Text),
	}
}

// id is the same on every peer of the network, whatever its port and its secret.
func (s Source) id(name string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "kairan:%s/%s", s.Network, name)).URN()
}

func (s Source) feedLink(relation, path string) link {
	return link{Relation: relation, Type: "application/atom+xml", URL: s.Root + path + Extension}
}

func (s Source) pageLink(path string) link {
	return link{Relation: "alternate", Type: "text/html", URL: s.Page + "#/" + path}
}
