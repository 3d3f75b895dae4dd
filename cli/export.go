package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/urfave/cli/v2"

	"kairan/board"
	"kairan/web/api"
	"kairan/web/export"
)

const outputFlag = "output"

// A format is what export writes, and the extension of its files.
type format string

const (
	datFormat   format = "dat"
	jsonlFormat format = "jsonl"
	htmlFormat  format = "html"
)

var (
	formats    = []format{datFormat, jsonlFormat, htmlFormat}
	indexFiles = map[format]string{datFormat: "subject.txt", htmlFormat: "index.html"}
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:      "export",
		ArgsUsage: "[THREAD]",
		Usage:     "write a thread or a whole board as .dat, JSON Lines or HTML",
		Description: threadHelp + `
A thread goes to stdout, or to --output. A board goes into a folder, with a file
for each thread and an index; as JSON Lines it may also go to stdout.

Examples:
  kairan export Tea > tea.dat
  kairan export Tea --output tea.html
  kairan export --board general --format html --output site
  kairan export --board general --format jsonl | jq -r .text`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Usage: "write `FORMAT`: dat, jsonl or html (default: the extension of --output, or else dat)"},
			&cli.StringFlag{Name: boardFlag, Usage: "export every thread of `BOARD`"},
			&cli.StringFlag{Name: outputFlag, Aliases: []string{"o"}, Usage: "write to `PATH`, a file or a folder"},
			toggle("force", "replace files that exist"),
		},
		Action: action(runExport),
	}
}

// An exporter is one run of export.
type exporter struct {
	*call
	format format
	output string // empty for stdout
}

func runExport(c *call) error {
	e := exporter{call: c, output: c.String(outputFlag)}
	if e.output == "-" {
		e.output = ""
	}
	e.format = e.chosenFormat()
	switch whole := c.IsSet(boardFlag); {
	case !slices.Contains(formats, e.format):
		return misuse("--format cannot be %.40q", e.format).withHint("the formats are dat, jsonl and html")
	case whole == (c.NArg() > 0):
		return misuse("name either a THREAD or a --board").withHint("see `kairan export --help`")
	case whole && e.output == "" && e.format != jsonlFormat:
		return misuse("a board is a file for each thread, so it needs a folder").withHint("give `--output FOLDER`")
	case e.output == "" && e.format == datFormat && isTerminal(os.Stdout):
		return misuse("a .dat is in Shift_JIS, which would garble the terminal").withHint("give `--output FILE`, or use `kairan read`")
	case whole && slices.Contains(formats, e.extension()):
		return misuse("a board is a file for each thread, and %s looks like one file", e.output).
			withHint("name a folder, or for one file run `kairan export --board BOARD --format jsonl > FILE`")
	case !whole && !e.IsSet("format") && e.extension() != "" && e.extension() != e.format:
		return misuse("%s does not say which format to write", e.output).withHint("end it in .dat, .jsonl or .html, or give --format")
	case whole:
		return e.board(board.Name(c.String(boardFlag)))
	default:
		return e.thread(c.arg(0))
	}
}

// toFolder reports whether the output is a folder that exists, or is written as one.
func (e exporter) toFolder() bool {
	_, file := filepath.Split(e.output)
	info, err := os.Stat(e.output)
	return e.output != "" && (file == "" || (err == nil && info.IsDir()))
}

// extension is empty for a folder.
func (e exporter) extension() format {
	if e.toFolder() {
		return ""
	}
	return format(strings.ToLower(strings.TrimPrefix(filepath.Ext(e.output), ".")))
}

func (e exporter) chosenFormat() format {
	switch extension := e.extension(); {
	case e.IsSet("format"):
		return format(e.String("format"))
	case slices.Contains(formats, extension):
		return extension
	case e.out.json && e.output == "":
		return jsonlFormat
	default:
		return datFormat
	}
}

func (e exporter) fileOf(thread board.Alias) string {
	return fmt.Sprintf("%d.%s", thread.Key, e.format)
}

func (e exporter) thread(name string) error {
	alias, err := e.resolve(name)
	if err != nil {
		return err
	}
	var batch *fileBatch
	folder, file := filepath.Split(e.output)
	if e.toFolder() {
		folder, file = e.output, e.fileOf(alias)
	}
	if e.output != "" {
		if batch, err = newFileBatch(folder, []string{file}, e.Bool("force")); err != nil {
			return err
		}
		defer batch.discard()
	}
	thread, err := e.write(batch, file, alias, export.Site{})
	if err != nil || batch == nil {
		return err
	}
	return e.finish(batch, filepath.Join(folder, file), 1, len(thread.Posts))
}

// write puts a thread in a file of the batch or, without one, on stdout.
func (e exporter) write(batch *fileBatch, file string, alias board.Alias, site export.Site) (export.Thread, error) {
	thread, err := e.fetch(alias)
	if err != nil {
		return thread, err
	}
	var content []byte
	switch e.format {
	case datFormat:
		content = thread.Dat()
	case htmlFormat:
		content = site.ThreadPage(thread)
	case jsonlFormat:
		if content, err = jsonLines(thread); err != nil {
			return thread, err
		}
	}
	if batch != nil {
		return thread, batch.add(file, content)
	}
	_, err = e.out.buffer.Write(content)
	return thread, err
}

// fetch has the whole thread before any of it is written, so a read that fails leaves no part.
func (e exporter) fetch(alias board.Alias) (thread export.Thread, err error) {
	err = e.connect(func(client *api.Client) error {
		thread = export.Thread{Alias: alias}
		return client.Read(e.ctx, alias, api.ReadOptions{}, func(heading api.Heading) error {
			thread.Heading = heading
			return nil
		}, func(post api.Post) error {
			thread.Posts = append(thread.Posts, post)
			return nil
		})
	})
	if err == nil && thread.Heading.Stale && !thread.Heading.Closed {
		remark("warning: %s comes from a copy that may lack the newest posts", alias)
	}
	return thread, err
}

// jsonLines are those of `read --json`, and post 1 has the title as well.
func jsonLines(thread export.Thread) ([]byte, error) {
	var lines bytes.Buffer
	for _, post := range thread.Posts {
		line := struct {
			api.Post
			Title string `json:"title,omitzero"`
		}{Post: post}
		if post.Number == 1 {
			line.Title = thread.Heading.Title
		}
		encoded, err := json.Marshal(line)
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(&lines, visibleJSON(encoded))
	}
	return lines.Bytes(), nil
}

func (e exporter) board(name board.Name) error {
	if err := name.Check(); err != nil {
		return err
	}
	title, threads, warnings, err := e.listBoard(name)
	if err != nil {
		return err
	}
	files := map[board.Alias]string{}
	var names []string
	for _, listed := range threads {
		files[listed.Thread] = e.fileOf(listed.Thread)
		names = append(names, files[listed.Thread])
	}
	index := indexFiles[e.format]
	if index != "" {
		names = append(names, index)
	}
	var batch *fileBatch
	if e.output != "" {
		if batch, err = newFileBatch(e.output, names, e.Bool("force")); err != nil {
			return err
		}
		defer batch.discard()
	}
	site := export.Site{Index: index, Link: func(thread board.Alias, posts board.Range) string {
		if posts != (board.Range{}) {
			return ""
		}
		return files[thread]
	}}
	posts, err := e.writeAll(batch, threads, site)
	if err == nil && index != "" {
		err = batch.add(index, e.index(title, threads, site))
	}
	if err == nil && batch != nil {
		err = e.finish(batch, e.output, len(threads), posts)
	}
	if err == nil && len(warnings) > 0 {
		return board.Errorf(board.ErrUnreachable, "what could be had is written, but it may not be the whole board: %s", strings.Join(warnings, "; ")).
			WithHint("export it again when `kairan status` shows no trouble")
	}
	return err
}

func (e exporter) listBoard(name board.Name) (title string, threads []api.Thread, warnings []string, err error) {
	err = e.connect(func(client *api.Client) error {
		boards, err := client.Boards(e.ctx)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(boards, func(b api.Board) bool { return b.Name == name }); at >= 0 {
			title = boards[at].Title
		}
		threads, warnings, err = client.Threads(e.ctx, name)
		return err
	})
	return title, threads, warnings, err
}

// writeAll holds one thread at a time, and corrects the list by what it has read.
func (e exporter) writeAll(batch *fileBatch, threads []api.Thread, site export.Site) (posts int, _ error) {
	told := time.Now()
	for i := range threads {
		listed := &threads[i]
		thread, err := e.write(batch, e.fileOf(listed.Thread), listed.Thread, site)
		if err != nil {
			return posts, fmt.Errorf("%s: %w", listed.Thread, err)
		}
		listed.Title, listed.Posts = thread.Heading.Title, thread.Heading.Posts
		if posts += len(thread.Posts); batch != nil && time.Since(told) >= progressEvery {
			told = time.Now()
			e.advise("  %d of %d threads", i+1, len(threads))
		}
	}
	return posts, nil
}

func (e exporter) index(title string, threads []api.Thread, site export.Site) (content []byte) {
	if e.format == htmlFormat {
		return site.IndexPage(title, threads)
	}
	for _, listed := range threads {
		content = export.AppendSubject(content, listed.Thread.Key, listed.Title, listed.Posts)
	}
	return content
}

func (e exporter) finish(batch *fileBatch, path string, threads, posts int) error {
	if err := batch.commit(); err != nil {
		return err
	}
	return e.out.result(struct {
		Output  string `json:"output"`
		Threads int    `json:"threads"`
		Posts   int    `json:"posts"`
	}{path, threads, posts}, "Exported %s with %s to %s", count(threads, "thread", "threads"), count(posts, "post", "posts"), path)
}
