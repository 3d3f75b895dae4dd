package api

import (
	"context"
	"net/url"
	"strconv"

	"kairan/board"
)

// HeaderMore says whether a search has left out further posts.
const HeaderMore = "Kairan-More"

// A Find is a post that a search has found.
type Find struct {
	Post
	Title   string `json:"title"`
	InTitle bool   `json:"in_title"` // the title has the words, and the post stands for the thread
}

// Finds are all that a search answers.
type Finds struct {
	Posts    []Find
	More     bool
	Warnings []string
}

// Search finds up to limit posts in a board, or in every board if name is empty.
func (c *Client) Search(ctx context.Context, name board.Name, words string, limit int) (Finds, error) {
	query := url.Values{"q": {words}, "board": {string(name)}, "limit": {strconv.Itoa(limit)}}
	posts, header, err := allWithHeader[Find](ctx, c, request{path: "/search", query: query})
	return Finds{Posts: posts, More: header.Get(HeaderMore) == "true", Warnings: warningsIn(header)}, err
}
