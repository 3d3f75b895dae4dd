package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// remark writes one line to stderr.
func remark(format string, args ...any) {
	fmt.Fprintln(os.Stderr, visible(fmt.Sprintf(format, args...)))
}

// hint follows an error or a warning, if there is anything to do about it.
func hint(text string) {
	if text != "" {
		remark("hint: %s", text)
	}
}

// An output writes results to stdout. Nothing reaches it but through [visible]
// or its like. A failed write is remembered, and returned by flush.
type output struct {
	buffer *bufio.Writer
	json   bool
	styled bool
}

func newOutput(asJSON bool) *output {
	kind := os.Getenv("TERM")
	styled := isTerminal(os.Stdout) && kind != "" && kind != "dumb"
	return &output{buffer: bufio.NewWriterSize(os.Stdout, 32<<10), json: asJSON, styled: styled}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (o *output) flush() error { return o.buffer.Flush() }

// line writes one line.
func (o *output) line(format string, args ...any) {
	fmt.Fprintln(o.buffer, visible(fmt.Sprintf(format, args...)))
}

// heading writes a line that is bold on a terminal, as no stranger's text can be.
func (o *output) heading(format string, args ...any) {
	text := visible(fmt.Sprintf(format, args...))
	if o.styled {
		text = "\x1b[1m" + text + "\x1b[0m"
	}
	fmt.Fprintln(o.buffer, text)
}

// quote writes a post's text. Each line is indented, so that none can pass for
// a heading, and by the same amount, so that ASCII art keeps its shape.
func (o *output) quote(text string) {
	for _, line := range visibleLines(text) {
		if line != "" {
			line = "    " + line
		}
		fmt.Fprintln(o.buffer, line)
	}
}

// field writes a label and its values, one under another.
func (o *output) field(label string, values ...string) {
	for _, value := range values {
		o.line("  %-8s %s", label, value)
		label = ""
	}
}

func texts[T any](values []T) []string {
	written := make([]string, len(values))
	for i, value := range values {
		written[i] = fmt.Sprint(value)
	}
	return written
}

// object writes one line of JSON.
func (o *output) object(value any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		fmt.Fprintln(o.buffer, visibleJSON(encoded))
	}
	return err
}

// result writes a value as JSON if that was asked for, and else the line.
func (o *output) result(value any, format string, args ...any) error {
	if o.json {
		return o.object(value)
	}
	o.line(format, args...)
	return nil
}

// A column is one part of a table of Ts.
type column[T any] struct {
	title string
	cell  func(T) string
	right bool // aligned as numbers are
}

// widestColumn keeps one long title from pushing all other rows apart.
const widestColumn = 50

// table writes items as JSON if that was asked for, and else in columns.
func table[T any](o *output, items []T, columns []column[T]) error {
	if o.json {
		for _, item := range items {
			if err := o.object(item); err != nil {
				return err
			}
		}
		return nil
	}
	if len(items) == 0 {
		return nil
	}
	rows := make([]string, 1+len(items))
	for _, column := range columns {
		cells := []string{column.title}
		for _, item := range items {
			cells = append(cells, visible(column.cell(item)))
		}
		for i, cell := range align(cells, column.right) {
			rows[i] += cell + "  "
		}
	}
	o.heading("%s", strings.TrimRight(rows[0], " "))
	for _, row := range rows[1:] {
		o.line("%s", strings.TrimRight(row, " "))
	}
	return nil
}

// align pads cells to one width on the screen, where kanji count double.
func align(cells []string, right bool) []string {
	width := 0
	for _, cell := range cells {
		width = max(width, min(runewidth.StringWidth(cell), widestColumn))
	}
	fill := runewidth.FillRight
	if right {
		fill = runewidth.FillLeft
	}
	for i, cell := range cells {
		cells[i] = fill(cell, width)
	}
	return cells
}

// count writes "1 post" or "2 posts".
func count[N ~int | ~uint32](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
