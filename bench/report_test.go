package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func rounds(of entrant, name string, unit unit, values ...float64) (samples []sample) {
	for _, value := range values {
		samples = append(samples, sample{of, figure{name, unit, value}})
	}
	return samples
}

// exampleReport gives the worse way of using etcd the best single round.
func exampleReport() report {
	ours, leader, all := entrant{system: kairan}, entrant{etcd, string(viaLeader)}, entrant{etcd, string(viaAll)}
	return summarize(slices.Concat(
		rounds(ours, "post-1", milliseconds, 9, 1.5, 1),
		rounds(leader, "post-1", milliseconds, 1, 1, 3),
		rounds(all, "post-1", milliseconds, 0.5, 2, 2),
		rounds(ours, "post-64", postsPerSecond, 7000, 9000),
		rounds(leader, "post-64", postsPerSecond, 3000, 9999, 3000),
		rounds(all, "post-64", postsPerSecond, 4000, 4000, 100),
		rounds(ours, "commands-list-api", milliseconds, 0.12345),
	))
}

func TestTableSetsKairanAgainstTheRivalsBestMedian(t *testing.T) {
	var printed strings.Builder
	require.NoError(t, exampleReport().writeTable(&printed))
	require.Equal(t, `
SCENARIO            KAIRAN         RIVAL                               KAIRAN/RIVAL
post-1              1.50 ms        1.00 ms        etcd (leader-only)   1.50 (behind)
post-64             8000 posts/s   4000 posts/s   etcd (all-members)   2.00 (ahead)
commands-list-api   0.12 ms        -                                   -
`, "\n"+printed.String())
}

func TestJSONHasALineForEachFigureOfEachSystem(t *testing.T) {
	var printed strings.Builder
	require.NoError(t, exampleReport().writeJSON(&printed))
	require.Equal(t, `
{"scenario":"post-1","system":"kairan","value":1.5,"unit":"ms"}
{"scenario":"post-1","system":"etcd","value":1,"unit":"ms"}
{"scenario":"post-64","system":"kairan","value":8000,"unit":"posts/s"}
{"scenario":"post-64","system":"etcd","value":4000,"unit":"posts/s"}
{"scenario":"commands-list-api","system":"kairan","value":0.123,"unit":"ms"}
`, "\n"+printed.String())
}
