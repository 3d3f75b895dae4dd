package web_test

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/web/api"
)

func (s site) scrape(bearer string) (status int, body string) {
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, s.server.URL()+"/metrics", nil)
	require.NoError(s, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return response.StatusCode, string(text)
}

func TestMetricsNeedTheToken(t *testing.T) {
	status, body := newSite(t).scrape("another")
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.NotContains(t, body, "kairan_")
}

func TestMetricsCountWhatHappened(t *testing.T) {
	s := newSite(t)
	s.post("second")
	s.post("third")
	s.texts()
	s.call(http.MethodPost, strings.TrimSuffix(s.posts, "posts")+"close", "")
	_, err := s.client.Post(t.Context(), s.thread, api.Draft{Text: "late"}, api.Delivery{})
	require.ErrorIs(t, err, board.ErrClosed)

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		_, body := s.scrape(token)
		for _, line := range []string{
			`kairan_post_confirmation_seconds_count 2`,
			`kairan_refusals_total{kind="closed",part="replica"} 1`,
			`kairan_events_total{event="thread_started"} 1`,
			`kairan_events_total{event="thread_closed"} 1`,
			`kairan_events_total{event="transaction_committed"} 2`,
			`kairan_events_total{event="store_damaged"} 0`,
			`kairan_group_role{group="1",role="main"} 1`,
			`kairan_manager_heard 1`,
			`kairan_manager_leading 1`,
			`kairan_network_groups{state="short"} 1`,
			`kairan_network_live_voters 1`,
			`kairan_network_threads 1`,
			`kairan_outbox_posts{state="waiting"} 0`,
		} {
			assert.Contains(t, body, "\n"+line+"\n")
		}
		assert.Regexp(t, `\nkairan_reads_total [1-9]`, body)
		assert.Regexp(t, `\nkairan_stored_bytes [1-9]`, body)
		assert.Regexp(t, `\ngo_goroutines [1-9]`, body)
	}, 20*time.Second, 50*time.Millisecond)
}

func TestMetricsAreWellFormedAndDocumented(t *testing.T) {
	status, body := newSite(t).scrape(token)
	require.Equal(t, http.StatusOK, status, body)
	problems, err := promlint.New(strings.NewReader(body)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)

	manual, err := os.ReadFile("../docs/operating.md")
	require.NoError(t, err)
	names := regexp.MustCompile(`(?:# TYPE kairan_|event=")(\w+)`).FindAllStringSubmatch(body, -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.True(t, strings.Contains(string(manual), "`"+name[1]+"`"), "the manual lacks %s", name[1])
	}
}
