package gateway

import (
	"cmp"
	"net/url"
	"strings"

	"kairan/board"
)

// A resource is a kind of thing that a URL names.
type resource int

const (
	menu resource = iota
	boardPage
	subjects
	settings
	rules
	threadDat
	packedDat // the same as a .gz file
	readCGI
	bbsCGI
)

var boardFiles = map[string]resource{
	"": boardPage, "index.html": boardPage, "subback.html": boardPage,
	"subject.txt": subjects, "SETTING.TXT": settings, "head.txt": rules,
}

// A target is what a URL asks for.
type target struct {
	resource resource
	thread   board.Alias // only the board, for its files

	posts     board.Range // for read.cgi
	withFirst bool        // post 1 is shown as well
}

var errNoSuchAddress = board.Errorf(board.ErrNotFound, "the gateway has nothing at this address").
	WithHint("the board menu is bbsmenu.html")

// parseTarget reads the part of a URL that follows the root.
func parseTarget(path string, query url.Values) (target, error) {
	switch link, isLink := strings.CutPrefix(path, linkPath); {
	case path == "" || path == "bbsmenu.html" || path == "index.html":
		return target{resource: menu}, nil
	case path == "test/bbs.cgi":
		return target{resource: bbsCGI}, nil
	case path == "test/read.cgi":
		return parseOldLink(query)
	case isLink:
		name, rest, _ := strings.Cut(link, "/")
		key, posts, _ := strings.Cut(rest, "/")
		return parseLink(name, key, strings.TrimSuffix(posts, "/"))
	}
	name, file, _ := strings.Cut(path, "/")
	if found, ok := boardFiles[file]; ok && board.Name(name).Check() == nil {
		return target{resource: found, thread: board.Alias{Board: board.Name(name)}}, nil
	}
	return parseDat(name, file)
}

// parseDat reads dat/KEY.dat, or the path under kako/ at which browsers look for an old thread.
func parseDat(name, file string) (target, error) {
	found, last := threadDat, strings.LastIndexByte(file, '/')+1
	folder, file := file[:last], file[last:]
	archived := strings.HasPrefix(folder, "kako/")
	if plain, packed := strings.CutSuffix(file, ".gz"); packed && archived {
		found, file = packedDat, plain
	}
	key, isDat := strings.CutSuffix(file, ".dat")
	thread, err := aliasOf(name, key)
	if err != nil || !isDat || (folder != "dat/" && !archived) {
		return target{}, errNoSuchAddress
	}
	return target{resource: found, thread: thread}, nil
}

// parseLink reads a range as read.cgi does: all but a lone number also show post 1, unless an n follows.
func parseLink(name, key, posts string) (target, error) {
	thread, err := aliasOf(name, key)
	if err != nil {
		return target{}, errNoSuchAddress
	}
	posts, withoutFirst := strings.CutSuffix(posts, "n")
	selected, err := board.ParseRange(posts)
	if err != nil {
		return target{}, err
	}
	lone := selected.From != 0 && selected.From == selected.To && !strings.Contains(posts, "-")
	return target{resource: readCGI, thread: thread, posts: selected, withFirst: !withoutFirst && !lone}, nil
}

// parseOldLink reads read.cgi?bbs=BOARD&key=KEY, with st and to, or ls, and nofirst.
func parseOldLink(query url.Values) (target, error) {
	posts := query.Get("st") + "-" + query.Get("to")
	if last := query.Get("ls"); last != "" {
		posts = "l" + last
	}
	if query.Get("nofirst") == "true" {
		posts += "n"
	}
	return parseLink(query.Get("bbs"), query.Get("key"), posts)
}

func aliasOf(name, digits string) (board.Alias, error) {
	key, err := board.ParseThreadKey(digits)
	return board.Alias{Board: board.Name(name), Key: key}, cmp.Or(board.Name(name).Check(), err)
}
