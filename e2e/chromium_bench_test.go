//go:build linux && chromium

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

var (
	threadsFlag = flag.Int("threads", 50, "how many threads the page's benchmark has")
	postsFlag   = flag.Int("posts", 300, "how many posts each of them has")
)

const firstKey = 1_700_000_000

// painted waits until a selector has a match and the browser has painted that. It gives the time.
const painted = `new Promise((done) => {
	const check = () => all($0).length > 0 && (observer.disconnect(), requestAnimationFrame(() => setTimeout(() => done(performance.now()))))
	const observer = new MutationObserver(check)
	observer.observe(document, { childList: true, subtree: true, attributes: true })
	check()
})`

// BenchmarkPage times screens from the click to the paint, on a peer that holds
// nothing and asks a group of three for everything.
func BenchmarkPage(b *testing.B) {
	if !sealed(b, "chromium") {
		b.SkipNow() // that run has printed the figures
	}
	n := foundWithGroup(b, tcp)
	n.set("split-load", "0") // filling the board is no load to answer
	n.manager.fillBoard(*threadsFlag, *postsFlag)
	n.awaitFullGroups()
	page := signIn(startBrowser(b), b, n.addPeer("--no-serve"))
	page.see(".threads", "")
	page.until("navigator.serviceWorker.controller")
	_, err := chromedp.Call(page.ctx, performance.Enable, performance.EnableParams{})
	require.NoError(b, err)

	measure := func(name string, once func() float64) {
		b.Run(name, func(b *testing.B) {
			var times []float64
			began := page.cpuSeconds()
			for b.Loop() {
				times = append(times, once())
			}
			b.ReportMetric(0, "ns/op")              // that would count the way back too
			if !strings.HasSuffix(name, "reload") { // that resets the count
				b.ReportMetric((page.cpuSeconds()-began)*1000/float64(b.N), "page-cpu-ms")
			}
			b.ReportMetric(times[0], "first-ms")
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)-1], "max-ms")
		})
	}
	open := func(place, selector string) float64 {
		page.visit("-/nowhere")
		return valueOf[float64](page, `-performance.now() + (location.hash = $1, await `+painted+`)`, selector, "#/"+place)
	}
	opened := 0
	unread := func() string { opened++; return fmt.Sprint("general/", firstKey+opened%*threadsFlag) }

	measure("list", func() float64 { return open("general", ".threads") })
	measure("thread", func() float64 { return open(unread(), ".posts .text") })
	measure("thread-to-its-end", func() float64 { return open(unread(), ".posts:not([aria-busy]) .text") })
	for name, words := range map[string]string{"common": "tea", "one-character": "茶", "rare": "needle"} {
		measure("search-"+name, func() float64 { return open("-/search?q="+url.QueryEscape(words), ".hit") })
	}
	measure("list-after-reload", func() float64 {
		page.visit("general")
		page.reload()
		return valueOf[float64](page, painted, ".threads")
	})
}

// cpuSeconds is what the page's own thread has used, which a crowded machine changes little.
func (b *tab) cpuSeconds() float64 {
	used, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	require.NoError(b.t, err)
	return find(b.t, used.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" }).Value
}

// fillBoard imports threads of made-up talk. The oldest has the only "needle".
func (h *home) fillBoard(threads, posts int) {
	const perCommand = 25
	words := strings.Fields("tea water kettle leaves cup morning second steep sweeter bitter I think the is of and お茶 今日は 美味しい と思う それは 違う 温度 です 。 <br>")
	random := rand.New(rand.NewPCG(1, 2))
	for first := 0; first < threads; first += perCommand {
		dir := h.t.TempDir()
		for thread := first; thread < min(first+perCommand, threads); thread++ {
			var log strings.Builder
			for number := 1; number <= posts; number++ {
				text, title := "", ""
				if number == 1 {
					title = fmt.Sprint("お茶のスレ part ", thread)
				} else if random.IntN(3) == 0 {
					text = fmt.Sprintf("&gt;&gt;%d <br>", 1+random.IntN(number-1))
				}
				for range 5 + random.IntN(40) {
					text += " " + words[random.IntN(len(words))]
				}
				if thread == 0 && number == posts {
					text += " needle"
				}
				fmt.Fprintf(&log, "名無しさん<><>2023/11/16(木) 07:13:20 ID:user%04d<> %s <>%s\n", random.IntN(60), text, title)
			}
			require.NoError(h.t, os.WriteFile(filepath.Join(dir, fmt.Sprint(firstKey+thread, ".dat")), []byte(log.String()), 0o600))
		}
		h.run("import", dir)
	}
}
