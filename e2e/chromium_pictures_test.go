//go:build linux && chromium

package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

var (
	picturesFlag = flag.String("pictures", "", "save every screen of the page, in both themes and widths, in this `directory`")
	languageFlag = flag.String("language", "en", "the page's `language` in those pictures")
	pictureFlag  = flag.Bool("picture", false, "make docs/page.png again")
)

const cat = "　　 ∧＿∧\n　　（　´・ω・）　お茶が入りましたよ\n　　（　つ旦O\n　　と＿）＿）　旦 旦 旦"

// A tour shows the screens one after another.
type tour struct {
	*tab
	count int
}

// look checks the screen at both widths, and saves its pictures if they are wanted.
// Before each picture it calls pose, since a change of width moves what is open.
func (u *tour) look(name string, pose ...func()) {
	u.t.Helper()
	u.count++
	for _, at := range []size{phone, wide} {
		u.resize(at)
		for _, strike := range pose {
			strike()
		}
		require.Empty(u.t, valueOf[[]string](u.tab, unlabelled), "controls without a label in %s", name)
		require.LessOrEqual(u.t, valueOf[int64](u.tab, "document.documentElement.scrollWidth"), at.width, "%s is too wide", name)
		for _, theme := range []string{"dark", "light"} {
			if *picturesFlag != "" {
				u.useScheme(theme)
				u.save(filepath.Join(*picturesFlag, fmt.Sprintf("%02d-%s-%d-%s.png", u.count, name, at.width, theme)))
			}
		}
		if len(pose) > 0 {
			u.press(kb.Escape)
		}
	}
}

const unlabelled = `all("a, button, input, select, textarea, svg, img:not([alt])").filter((control) => !control.hidden &&
	!(control.ariaLabel || control.labels?.[0]?.textContent || (control.matches("a, button") && /[\p{L}\p{N}]/u.test(control.textContent)))
).map((control) => control.outerHTML)`

func (b *tab) useScheme(theme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}, {Name: "prefers-reduced-motion", Value: "reduce"}},
	})
	require.NoError(b.t, err)
}

func (b *tab) save(path string) {
	require.NoError(b.t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(b.t, os.WriteFile(path, b.screenshot(), 0o600))
}

// everyScreen goes through a small, lived-in network.
func everyScreen(browser context.Context, t *testing.T) {
	n := foundAs(t, "Tea club", tcp)
	owner := n.manager

	u := &tour{tab: stranger(browser, t, owner)}
	u.load(owner.API)
	u.run(`localStorage.setItem("preferences", JSON.stringify({ language: $0 }))`, *languageFlag)
	u.reload()
	u.see(".locked", "kairan open")
	u.look("locked")
	u.load(owner.API + "/worker.js") // so that the link loads the page anew
	u.load(one[pageLink](owner, "open", "--no-browser").Page)
	u.see(".board-screen .empty", "")
	u.look("empty")

	n.addGroup()
	friend, other := n.homes[1], n.homes[2]
	owner.run("admin", "add-board", "games", "Board games")
	owner.run("admin", "add-board", "zatsudan", "雑談")
	rules := owner.begin("House rules", "Be kind, and wash your own cup.")
	owner.run("mod", "pin", string(rules))
	friend.begin("Kettles that do not whistle", "Does such a thing exist?")
	other.begin("今日のおやつ その３", "どら焼きを買ってきた。")
	tea := owner.begin("What are you drinking? 今なに飲んでる？", "Tell us what is in your cup.")
	friend.say(tea, draft{Text: "Sencha from Uji, second steep. 70 °C, one minute.", Name: "sencha#leaf"})
	u.reload()
	u.visit(string(tea))
	u.reply(">>2\nDoes the second steep really taste better?")
	u.see(postAt(3)+" .stamp", "3")
	u.until(`JSON.parse(localStorage["mark:" + $0]).read === 3`, string(tea))
	u.visit("general")
	other.say(tea, draft{Text: cat})
	friend.say(tea, draft{Text: ">>3 It is sweeter. The notes are at https://example.org/sencha\n＞＞４ ありがとう、いただきます。", Name: "sencha#leaf"})
	u.see(".threads .opened .count", "2")
	u.see("nav .count.red", "1")
	u.look("board")
	u.visit("-/watched")
	u.see(".threads", "drinking")
	u.look("watched")
	u.visit("-/replies")
	u.see(".hit", "sweeter")
	u.look("replies")

	u.visit(string(tea))
	u.see(postAt(5), "sweeter")
	u.run(`all(".toast").forEach((toast) => toast.remove()), scrollTo(0, 0)`)
	u.miss("nav .count", "")
	if *pictureFlag {
		u.resize(size{1100, 790})
		u.useScheme("light")
		u.save(filepath.Join(moduleRoot, "docs", "page.png"))
	}
	u.look("thread")
	u.look("preview", func() { u.hover(postAt(5)+" .anchor", ">>3"); u.see(".popup", "really") })
	u.look("author", func() { u.click(postAt(5)+" .id", ""); u.see(".popup", "Uji") })
	u.look("menu", func() { u.click(postAt(2)+" .more", ""); u.see(".menu", "") })
	u.look("dialog", func() { u.click(postAt(2)+" .more", ""); u.click(".menu :last-child", ""); u.see("dialog", "") })
	u.write(".composer textarea", ">>5\nThen I will keep the leaves.")
	u.write(".composer .who", "host#key")
	u.look("draft")
	owner.run("mod", "delete", string(tea), "4")
	owner.run("mod", "close", string(tea))
	u.see(".ending", "")
	u.click(".composer .primary", "")
	u.see(".unsent.refused", "")
	u.see(".post.deleted", "")
	u.look("refused")

	n.homes[3].kill()
	for _, screen := range [][2]string{
		{"general/new", ".composer"}, {"-/search?q=steep", ".hit mark"}, {"-/outbox", ".unsent"}, {"-/preferences", ".keys"},
		{"-/network", `.history [data-event="left"], .history [data-event="takeover"]`},
		{"-/invites", "table"}, {"-/moderation", ".history"}, {"-/settings", ".setting"}, {"general/1000000000", ".empty"},
	} {
		u.visit(screen[0])
		u.see(screen[1], "")
		u.look(valueOf[string](u.tab, `all(".screen")[0].classList[1]`))
	}
	u.resize(phone)
	u.click(".unfold", "")
	u.look("navigation")
	owner.kill()
	u.visit(string(rules))
	u.see(".banner .notice", "")
	u.see(".empty", "")
	u.look("not-kept")
	u.visit(string(tea))
	u.see(".notices .offline", "")
	u.look("offline")
}

// begin starts a thread through the home's running peer.
func (h *home) begin(title, text string) alias {
	h.t.Helper()
	started, err := decodeReply[receipt](h.submit("/boards/general/threads", map[string]string{"title": title, "text": text}))
	require.NoError(h.t, err)
	return started[0].Thread
}

// say posts through it.
func (h *home) say(thread alias, content draft) {
	h.t.Helper()
	_, err := h.postByAPI(thread, content)
	require.NoError(h.t, err)
}
