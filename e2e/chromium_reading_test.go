//go:build linux && chromium

package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func anchorsArtAndMutes(browser context.Context, t *testing.T) {
	n := found(t, tcp)
	friend := n.addPeer("--no-serve")
	thread := n.manager.begin("Tea", "one")
	for _, text := range []string{
		2: "two >>1", 3: "three ttps://example.org/a_(b), and (http://example.org/c).", 4: "＞＞２－３ >>999",
		5: cat + strings.Repeat("＿", 200), 6: "+--+  +--+\n|  |--|  |\n+--+  +--+", 7: ">>1-1000", 8: strings.Repeat(">>1-99999", 3600),
	} {
		if text != "" {
			friend.say(thread, draft{Text: text})
		}
	}
	b := signIn(browser, t, n.manager, "Tea")

	b.hover(postAt(4)+" .anchor", "＞＞２－３")
	b.seeJust(".popup .number", "2", "3")
	b.hover(".popup .text .anchor", ">>1")
	b.seeJust(".popup + .popup .text", "one")
	b.hover("h1", "")
	b.miss(".popup", "")
	b.hover(postAt(4)+" .anchor", ">>999")
	b.see(".popup", "no such post")
	b.click(postAt(4)+" .anchor", "＞＞２－３")
	b.until(`document.activeElement.matches($0) && location.hash.endsWith("/2")`, postAt(2))

	b.do(chromedp.TapXY(b.aim(postAt(2)+" .text .anchor", ">>1")))
	b.seeJust(".popup .text", "one")
	b.press(kb.Escape)

	b.seeJust(postAt(1)+" .backlinks a", ">>2") // a range of 1,000 is a reply to nobody
	b.click(postAt(3)+" button", "1 reply")
	b.seeJust(".popup .number", "4")
	b.press(kb.Escape)
	b.click(postAt(2)+" .id", "(1/7)")
	b.seeJust(".popup .number", "2", "3", "4", "5", "6", "7", "8")
	b.press(kb.Escape)
	assert.Equal(t, []string{"https://example.org/a_(b) noreferrer noopener", "http://example.org/c noreferrer noopener"},
		valueOf[[]string](b, `all($0).map((link) => link.href + " " + link.rel)`, postAt(3)+" .text a"))
	assert.Equal(t, 100, valueOf[int](b, `all($0).length`, postAt(8)+" .anchor"))

	b.see(postAt(6)+" .fixed", "")
	b.hover(postAt(5)+" .aa", "")
	b.until(`all(".aa").some((art) => art.scrollWidth > art.clientWidth && art.clientHeight < 5 * 18 && getComputedStyle(art).fontFamily.includes("PGothic"))`)
	b.click(postAt(5)+" .more", "")
	b.click(".menu button", "Show as text")
	b.see(postAt(5)+" .prose", "")

	b.visit("-/preferences")
	b.write(".mute-words input", "ＴＨＲＥＥ")
	b.press(kb.Enter)
	b.visit(string(thread))
	b.seeJust(".muted .number", "3")
	b.miss(".text", "three")
	b.click(postAt(2)+" .more", "")
	b.click(".menu button", "Mute this ID")
	b.seeJust(".text", "one")
	b.click(postAt(2)+" button", "Show")
	b.seeJust(".text", "one", "two >>1")
	b.visit("-/preferences")
	b.click(".mute-ids + .chips button", "")
	b.write(".mute-words input", "tea")
	b.press(kb.Enter)
	b.visit("general")
	b.see(".aside", "1 thread is muted")

	assert.Empty(t, valueOf[[]string](b, misparsed))
	cases, err := os.ReadFile("../web/testdata/markup.json")
	require.NoError(t, err)
	assert.Empty(t, valueOf[[]string](b, unlikeTheCases, string(cases)))
}

// unlikeTheCases returns the texts that the page reads otherwise than the table that exports are held to.
const unlikeTheCases = `import(all("script")[0].src.replace("main.js", "markup.js")).then(({ tokenize, shapeOf }) => {
	const targetOf = ({ ranges, href, thread, number }) => href ?? ranges?.map((ends) => ends.join("-")).join() ?? [thread, number].filter(Boolean).join("#")
	const linksOf = (text) => Object.fromEntries(tokenize(text).filter(targetOf).map((token) => [token.text, targetOf(token)]))
	return JSON.parse($0).filter(({ text, shape = "prose", links = {} }) => shapeOf(text) !== shape || JSON.stringify(linksOf(text)) !== JSON.stringify(links)).map(({ text }) => text)
})`

// misparsed gives the parser seeded nonsense, and returns the texts that it loses
// or makes a link of that is not to the web.
const misparsed = `import(all("script")[0].src.replace("main.js", "markup.js")).then(({ tokenize, targetsOf, shapeOf }) => {
	const pieces = [">>", "＞＞", "≫", "1", "９", "99999", "-", "，", ",", "h", "ttp://", "https://", "javascript:", "a", ".", ")", "(", "[", "/", "#/", "@", "\n", " ", "　",
		"general/1767225600", "127.0.0.1:1", "\ud83c"]
	let seed = 1
	const random = (below) => (seed = (seed * 48271) % 2147483647) % below
	const isBad = ({ href, ranges }) => (href && !/^https?:$/.test(new URL(href).protocol)) || ranges?.some(([from, to]) => !(from <= to))
	return Array.from({ length: 5000 }, () => Array.from({ length: random(12) }, () => pieces[random(pieces.length)]).join("")).filter((text) => {
		const tokens = tokenize(text)
		return tokens.map((token) => token.text).join("") !== text || tokens.some(isBad) || !shapeOf(text) || targetsOf({ text, number: 9 }).some((n) => n < 1 || n > 8)
	})
})`

func listsUnreadAndSearch(browser context.Context, t *testing.T) {
	n := found(t, tcp)
	friend := n.addPeer("--no-serve")
	long := friend.begin("Long", "緑茶と Ｓｅｎｃｈａ")
	friend.fill(long, 59)
	old, young := friend.begin("Old", "first"), friend.begin("Young", "first")
	friend.say(old, draft{Text: "SENCHA again"})
	b := signIn(browser, t, n.manager)
	const titles = ".threads .title bdi"
	b.seeJust(titles, "Old", "Young", "Long")
	b.click("button", "Newest")
	b.seeJust(titles, "Young", "Old", "Long")
	b.click("button", "Fastest")
	b.seeJust(titles, "Long", "Old", "Young")
	b.click("button", "Bumped")
	b.write(".filter", "ｏｕ")
	b.seeJust(titles, "Young")

	// sage does not bump, and a post starts the watch.
	b.click(".threads a", "Young")
	b.write(".composer textarea", "quietly")
	b.click("label", "sage")
	b.press(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl))
	b.see(postAt(2)+" .mail", "sage")
	b.see(".watch", "Watching")
	b.press(kb.Escape + "u")
	b.seeJust(titles, "Old", "Young", "Long")

	// The keyboard alone reads and replies.
	b.press("jjj" + kb.Enter)
	b.inSight(postAt(1))
	b.shortcut("jjr")
	b.until(`document.activeElement.value === ">>2\n"`)
	b.press(kb.Escape + "w")
	b.see(".watch", "Watching")
	b.click(".head button", "⋯")
	b.click(".menu button", "Last post")
	b.until(`all(".below")[0].hidden`)
	b.press("u")
	b.see(".threads .seen", "Long")

	friend.fill(long, 40)
	friend.say(young, draft{Text: ">>2 I heard that"})
	b.visit("-/watched")
	b.seeJust(".threads .count", "1 unread", "40 unread")
	b.see("nav a", "Replies to me1")
	b.visit("-/replies")
	b.click(".hit .number", "3")
	b.see(postAt(3)+".to-me", "I heard that")
	b.miss("nav .count.red", "")

	// A link to a later post leaves those before it unread, and Back returns from an anchor.
	friend.say(long, draft{Text: ">>90"})
	b.visit("general")
	b.visit(string(long) + "/95")
	b.inSight(postAt(95))
	b.click(postAt(101)+" .anchor", ">>90")
	b.until(`document.activeElement.matches($0)`, postAt(90))
	b.run("history.back()")
	b.inSight(postAt(101))
	b.visit("general")
	b.see(".threads .count", "41 unread")
	b.click(".threads a", "Long")
	b.see(".unread-line + [data-number='61']", "cup 0")
	b.inSight(".unread-line")
	b.inSight(postAt(61))
	b.see(".below", "unread")

	b.shortcut("/")
	b.press("茶" + kb.Enter)
	b.seeJust(".hit mark", "茶")
	b.write("main [name=q]", "sencha")
	b.press(kb.Enter)
	b.seeJust(".hit mark", "Ｓｅｎｃｈａ", "SENCHA")
	friend.run("mod", "delete", string(old), "2")
	b.seeJust(".hit mark", "Ｓｅｎｃｈａ")
	b.click(".hit a", "Long")
	b.inSight(postAt(1))

	b.visit("general")
	b.click("button", "Feed")
	b.see("dialog input", "")
	feed, _, err := n.manager.fetch("GET", strings.TrimPrefix(valueOf[string](b, `all("dialog input")[0].value`), n.manager.API), nil)
	require.NoError(t, err)
	assert.Contains(t, feed, "Young")
	b.press(kb.Escape)

	// A long list grows as it is scrolled, and is as it was left on the way back.
	n.manager.fillBoard(125, 1)
	b.reload()
	b.until(`all(".threads li").length === 100`)
	b.run(`all(".rest")[0].scrollIntoView()`)
	b.until(`all(".threads li").length === 128`)
	b.click(".threads li:nth-child(110) a", "")
	b.see(postAt(1), "名無しさん")
	b.run("history.back()")
	b.inSight(".threads li:nth-child(110)")

	b.visit("-/preferences")
	const paper = `getComputedStyle(document.body).backgroundColor`
	light := valueOf[string](b, paper)
	b.useScheme("dark")
	b.until(paper+" !== $0", light)
	b.choose("[name=theme]", "light")
	b.until(paper+" === $0", light)
	b.choose("[name=language]", "ja")
	b.visit(fmt.Sprint(old))
	b.reload()
	b.see(postAt(1), "名無しさん")
	b.see(postAt(2), "あぼーん")
	b.until(`document.documentElement.lang === "ja" && `+paper+" === $0", light)
}
