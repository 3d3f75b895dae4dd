package export

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// The page's tests put the same cases to markup.js.
func TestMarkupIsThePages(t *testing.T) {
	var cases []struct {
		Text  string            `json:"text"`
		Shape shape             `json:"shape"`
		Links map[string]string `json:"links"`
	}
	table, err := os.ReadFile("../testdata/markup.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(table, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		links := map[string]string{}
		for _, found := range tokenize(c.Text) {
			if target := targetOf(found); target != "" {
				links[found.text] = target
			}
		}
		assert.Equal(t, fmt.Sprint(c.Links), fmt.Sprint(links), c.Text)
		assert.Equal(t, cmp.Or(c.Shape, prose), shapeOf(c.Text), c.Text)
	}
}

func targetOf(t token) string {
	if t.thread != (board.Alias{}) {
		return strings.TrimSuffix(t.thread.String()+"#"+t.number, "#")
	}
	var ranges []string
	for _, posts := range t.ranges {
		ranges = append(ranges, fmt.Sprintf("%d-%d", posts.From, posts.To))
	}
	return cmp.Or(t.href, strings.Join(ranges, ","))
}
