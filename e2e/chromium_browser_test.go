//go:build linux && chromium

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// startBrowser starts the one Chromium of a test.
func startBrowser(t testing.TB) context.Context {
	path, err := exec.LookPath("chromium")
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("accept-lang", "en-US"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	require.NoError(t, chromedp.Do(browser))
	return browser
}

// A tab is a page that a test uses as a person would. Whatever it looks for, it waits for.
type tab struct {
	t    testing.TB
	ctx  context.Context
	home *home
}

// newTab fails its test on any exception or breach of the page's policy. It shares
// its parent's storage unless an option says otherwise.
func newTab(parent context.Context, t testing.TB, h *home, options ...chromedp.ContextOption) *tab {
	ctx, closeTab := chromedp.NewContext(parent, options...)
	b := &tab{t: t, ctx: ctx, home: h}
	require.NoError(t, chromedp.Do(ctx))
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			failed := message.Type == chromedp.ConsoleException || message.Type == "error"
			// Refusals and dead peers are what many of the tests are about.
			if err == nil && failed && !strings.HasPrefix(message.Text, "Failed to load resource") {
				t.Errorf("the console of %s: %s (%s:%d)", h.name, message.Text, message.URL, message.Line+1)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-heard
	})
	b.resize(wide)
	return b
}

// stranger opens a browser profile of its own, which has not signed in.
func stranger(browser context.Context, t testing.TB, h *home) *tab {
	return newTab(browser, t, h, chromedp.WithNewBrowserContext())
}

// signIn opens a home's page in a new profile, by a link from `kairan open`.
func signIn(browser context.Context, t testing.TB, h *home, thread ...string) *tab {
	b := stranger(browser, t, h)
	b.load(one[pageLink](h, append([]string{"open", "--no-browser"}, thread...)...).Page)
	b.see("nav a", "General")
	return b
}

type pageLink struct {
	Page string `json:"page"`
}

// another opens a second window of the same profile.
func (b *tab) another(place string) *tab {
	other := newTab(b.ctx, b.t, b.home)
	other.load(b.home.API + "/#/" + place)
	return other
}

type size struct{ width, height int64 }

var wide, phone = size{1200, 800}, size{390, 800}

func (b *tab) resize(to size) { b.do(chromedp.EmulateViewport(to.width, to.height)) }

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func (b *tab) load(url string) { b.t.Helper(); b.do(chromedp.Navigate(url)) }

func (b *tab) reload() { b.t.Helper(); b.do(chromedp.Reload()) }

// visit goes to a place of the page, such as "general" or "-/network", and waits for its screen.
func (b *tab) visit(place string) {
	b.t.Helper()
	b.run(`location.hash === $0 || new Promise((arrived) => { addEventListener("hashchange", () => arrived(true)); location.hash = $0 })`, "#/"+place)
}

// evaluate gives an expression $0 and $1 as its arguments, and all, which finds the elements of a selector.
func evaluate[T any](b *tab, expression string, args ...string) (T, error) {
	encoded, _ := json.Marshal(append([]string{}, args...)) // strings always encode
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	script := fmt.Sprintf(`(async (all, $0, $1) => (%s))((selector) => [...document.querySelectorAll(selector)], ...%s)`, expression, encoded)
	return chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func valueOf[T any](b *tab, expression string, args ...string) T {
	b.t.Helper()
	value, err := evaluate[T](b, expression, args...)
	require.NoError(b.t, err, expression)
	return value
}

func (b *tab) run(expression string, args ...string) {
	b.t.Helper()
	valueOf[bool](b, "await ("+expression+"), true", args...)
}

// until waits for an expression to hold.
func (b *tab) until(expression string, args ...string) {
	b.t.Helper()
	await(b.t, func() error {
		if holds, err := evaluate[bool](b, "Boolean("+expression+")", args...); !holds {
			shown, _ := evaluate[string](b, `location.hash + "\n" + all("main")[0]?.innerText.replace(/\n+/g, " | ").slice(-1500)`)
			return errors.Join(fmt.Errorf("%s: not so for %q: %.200s\nin %s", b.home.name, args, expression, shown), err)
		}
		return nil
	})
}

const matching = `all($0).filter((element) => element.textContent.includes($1))`

func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.until(matching+".some((element) => element.checkVisibility())", selector, text)
}

func (b *tab) miss(selector, text string) {
	b.t.Helper()
	b.until(matching+".length === 0", selector, text)
}

// seeJust waits until the elements of a selector have these texts, in this order.
func (b *tab) seeJust(selector string, texts ...string) {
	b.t.Helper()
	b.until(`all($0).map((element) => element.textContent).join("|") === $1`, selector, strings.Join(texts, "|"))
}

// inSight waits until an element is what shows at its own middle.
func (b *tab) inSight(selector string) {
	b.t.Helper()
	b.until(`all($0).some((element) => { const box = element.getBoundingClientRect()
		return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)) })`, selector)
}

// aim returns the middle of an element, once it is in sight and has come to rest.
func (b *tab) aim(selector, text string) (x, y float64) {
	b.t.Helper()
	b.until(`window.aimed = await (async () => {
		const element = `+matching+`.find((element) => element.checkVisibility())
		const middle = () => { const box = element.getClientRects()[0]; return box ? [box.x + box.width / 2, box.y + box.height / 2] : [-1, -1] }
		const shows = () => element.contains(document.elementFromPoint(...middle()))
		if (!element) return null
		if (!shows()) element.scrollIntoView({ block: "center" })
		const before = middle()
		await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))
		return shows() && String(before) === String(middle()) && before
	})()`, selector, text)
	at := valueOf[[2]float64](b, "window.aimed")
	return at[0], at[1]
}

func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.aim(selector, text)))
}

func (b *tab) hover(selector, text string) {
	b.t.Helper()
	x, y := b.aim(selector, text)
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
}

func (b *tab) press(keys string, options ...chromedp.KeyOption) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys, options...))
}

// shortcut presses keys as a keyboard does, on which one that the page has used types nothing.
func (b *tab) shortcut(keys string) {
	b.t.Helper()
	for key := range strings.SplitSeq(keys, "") {
		for _, kind := range []input.DispatchKeyEventType{input.DispatchKeyEventTypeKeyDown, input.DispatchKeyEventTypeKeyUp} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kind, Key: key, Text: key})
			require.NoError(b.t, err)
		}
	}
}

// write replaces what is in a field.
func (b *tab) write(selector, text string) {
	b.t.Helper()
	b.click(selector, "")
	b.run(`document.activeElement.select(), document.execCommand("insertText", false, $0)`, text)
}

func (b *tab) choose(selector, value string) {
	b.t.Helper()
	b.see(selector, "")
	b.run(`all($0)[0].value = $1, all($0)[0].dispatchEvent(new Event("change"))`, selector, value)
}

func (b *tab) reply(text string) {
	b.t.Helper()
	b.write(".composer textarea", text)
	b.click(".composer .primary", "")
}

func (b *tab) confirm(action string) { b.t.Helper(); b.click("dialog .danger", action) }

func (b *tab) screenshot() []byte {
	b.t.Helper()
	shot, err := chromedp.Call(b.ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{})
	require.NoError(b.t, err)
	return shot.Data
}

// stored is all that the page has left with the browser.
const stored = `JSON.stringify([localStorage, sessionStorage, await caches.open("kept").then(async (cache) =>
	Promise.all((await cache.matchAll()).map((copy) => copy.text())))])`

func postAt(number int) string { return fmt.Sprintf(`.posts > [data-number="%d"]`, number) }
