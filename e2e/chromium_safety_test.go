//go:build linux && chromium

package e2e

import (
	"context"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const hostile = `"'><img src=x onerror=alert(1)><i>&amp;{n}$&</i>`

func markupStaysText(browser context.Context, t *testing.T) {
	owner := foundAs(t, hostile, tcp).manager
	owner.run("admin", "add-board", "odd", hostile)
	escaped, log := html.EscapeString(hostile), filepath.Join(t.TempDir(), "1200000000.dat")
	require.NoError(t, os.WriteFile(log, []byte(escaped+"<>"+escaped+"<>"+escaped+" ID:<img><> "+escaped+" <>"+escaped+"\n"), 0o600))
	owner.run("import", "--board", "odd", log)

	b := signIn(browser, t, owner)
	plain := func(selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			b.see(selector, hostile)
		}
		require.Empty(t, valueOf[[]string](b, `all("body :is(img:not(.seal), i, script, [href^=javascript], [href^=data])").map((found) => found.outerHTML)`))
	}
	b.visit("odd/new")
	b.write(".subject", hostile)
	b.write(".composer .who", hostile+"#open sesame")
	b.reply(hostile + ` >>1 javascript:alert(1) data:text/html,x http://example.org/"onclick="alert(1)`)
	plain(".brand", "nav a", ".crumb", "h1", ".name", ".text")
	b.see(".trip", "◆")
	b.hover(".anchor", "")
	plain(".popup .text")
	assert.Contains(t, valueOf[string](b, "document.title"), hostile)

	// A tripcode's key shows nowhere, not even in a post that is refused.
	b.write(".composer textarea", hostile)
	b.write(".composer .who", hostile+hostile)
	b.click(".composer .primary", "")
	b.see(".unsent.refused", "the name is too long")
	plain(".unsent")
	assert.NotContains(t, valueOf[string](b, `document.body.outerHTML + location.href + all(".who")[0].value`), "sesame")
	assert.Equal(t, "disc", valueOf[string](b, `getComputedStyle(all(".secret")[0]).webkitTextSecurity`))

	for place, selectors := range map[string][]string{
		"odd": {"h1", ".threads .title"}, "odd/1200000000": {"h1", ".name", ".mail", ".text"}, "-/watched": {".threads .title"}, "-/outbox": {".unsent"},
		"-/search?q=" + url.QueryEscape("<img"): {".hit h2", ".hit .text"},
	} {
		b.visit(place)
		plain(selectors...)
	}
	b.visit("odd/1200000000")
	b.see(postAt(1)+" .imported", "imported")
	b.miss(".stamp", "")
	b.visit("-/preferences")
	b.write(".mute-words input", hostile)
	b.click(".mute-words button", "")
	plain(".chips")
	assert.Empty(t, valueOf[[]string](b, `performance.getEntriesByType("resource").map(({ name }) => name).filter((name) => !name.startsWith($0))`, owner.API+"/"))
}

func signingIn(browser context.Context, t *testing.T) {
	n := found(t, tcp)
	thread := n.manager.begin("Tea", "For members only.")
	link := n.manager.Page
	member, other := stranger(browser, t, n.manager), stranger(browser, t, n.manager)
	member.load(link)
	member.click(".threads a", "Tea")
	member.see(".text", "For members only.")
	history, err := chromedp.Run(member.ctx, chromedp.NavigationEntries())
	require.NoError(t, err)
	assert.NotContains(t, urlsOf(history), link)
	assert.Equal(t, string(thread), string(n.manager.read(alias(valueOf[string](member, "location.href")))[0].Thread))
	token, err := os.ReadFile(filepath.Join(n.manager.dir, "api.token"))
	require.NoError(t, err)
	assert.NotContains(t, valueOf[string](member, stored), string(token))
	assert.Empty(t, valueOf[string](member, "document.cookie"))

	other.load(link)
	other.see(".locked", "That link has been used")
	other.load(one[pageLink](n.manager, "open", "--no-browser", "Tea").Page) // in the tab that is open
	other.see(".text", "For members only.")
	other.visit("-/preferences")
	other.click("button", "Sign out")
	other.confirm("Sign out")
	other.see(".locked", "kairan open")
	assert.Equal(t, "[{},{},[]]", valueOf[string](other, stored))

	// A new token shuts out every browser.
	n.manager.stop()
	require.NoError(t, os.Remove(filepath.Join(n.manager.dir, "api.token")))
	n.manager.start()
	member.see(".locked", "kairan open")
	member.miss("body", "For members only.")
}

func urlsOf(history page.GetNavigationHistoryResult) (urls []string) {
	for _, entry := range history.Entries {
		urls = append(urls, entry.URL)
	}
	return urls
}
