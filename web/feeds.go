package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"kairan/board"
	"kairan/web/feed"
)

const (
	feedsPrefix          = "/feeds/"
	feedsPurpose purpose = "feeds"
	// feedTimeout is less than feed readers commonly wait.
	feedTimeout = 15 * time.Second
)

var errFeedSecret = board.Errorf(board.ErrDenied, "the secret in the feed's URL is wrong").
	WithHint("`kairan status` shows where the feeds are; a new api.token moves them")

// feedsRoot returns where a server's feeds are, or nothing if it does not listen.
// The secret is in the path because a feed reader can be given nothing but a URL.
func feedsRoot(url, token string) string {
	if url == "" {
		return ""
	}
	return url + feedsPrefix + secretFor(token, feedsPurpose) + "/"
}

// withFeeds answers the requests for feeds, and passes on the rest.
func (h handler) withFeeds(token string, next http.Handler) http.Handler {
	secret := secretFor(token, feedsPurpose)
	answer := endpoint(func(w *reply, r *http.Request) error {
		name, ok := cutSecret(strings.TrimPrefix(r.URL.Path, feedsPrefix), secret)
		if !ok {
			return errFeedSecret
		}
		return h.serveFeed(w, r, name)
	})
	reads := methods{http.MethodGet: answer, http.MethodHead: answer}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, feedsPrefix) {
			reads.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (h handler) serveFeed(w *reply, r *http.Request, name string) error {
	ctx, cancel := context.WithTimeout(r.Context(), feedTimeout)
	defer cancel()
	found, err := h.feedNamed(ctx, name)
	if err != nil && ctx.Err() != nil {
		return board.Errorf(board.ErrUnreachable, "the network has not answered in %v", feedTimeout).WithHint("`kairan status` shows why")
	}
	body, encodingErr := found.Encode()
	if err := cmp.Or(err, encodingErr); err != nil {
		return err
	}
	// There is no Last-Modified: a deletion changes a feed without making it newer.
	digest := sha256.Sum256(body)
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, digest[:16]))
	w.Header().Set("Content-Type", feed.ContentType)
	http.ServeContent(w.ResponseWriter, r, "", time.Time{}, bytes.NewReader(body))
	return nil
}

func (h handler) feedNamed(ctx context.Context, name string) (feed.Feed, error) {
	source := feed.Source{Reader: h.client, Network: h.peer.NetworkID(), Name: h.peer.Name(), Page: h.url + "/", Root: h.feeds}
	path, isFeed := strings.CutSuffix(name, feed.Extension)
	if thread, err := board.ParseAlias(path); isFeed && err == nil {
		return source.Thread(ctx, thread)
	}
	if isFeed && board.Name(path).Check() == nil {
		return source.Board(ctx, board.Name(path))
	}
	return feed.Feed{}, board.Errorf(board.ErrNotFound, "there is no feed %.60q", name).WithHint("the feeds are BOARD.atom and BOARD/KEY.atom")
}
