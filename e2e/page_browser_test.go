package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
)

var screenshotDir = flag.String("screenshots", "", "output directory for screenshots of the page")

var pageLinkPattern = regexp.MustCompile(`Open the page: (\S+)`)

func getPageLink(t *testing.T, bot *harness.Server) string {
	t.Helper()
	m := pageLinkPattern.FindStringSubmatch(bot.Log())
	require.NotNil(t, m, "the bot printed no link")
	return m[1]
}

// browserTab is a headless Chromium tab on the bot's page. A JavaScript exception or a request to another origin fails the test.
type browserTab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, bot *harness.Server) *browserTab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("ROUNDTABLE_TEST_BROWSER") == "required" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	ctx, quit := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// DNS resolution is disabled, so even a faulty page can connect only to the bot.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, bot.URL+"/") {
				t.Errorf("the page asked for %s", e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw: %v", e.ExceptionDetails)
		}
	}))
	t.Cleanup(closeTab)
	b := &browserTab{t, ctx}
	// The context of the first action determines the browser's lifetime.
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1440, 900)))
	b.runActions(chromedp.Navigate(getPageLink(t, bot)))
	return b
}

func (b *browserTab) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Timeout)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// waitUntil evaluates a JavaScript expression until it is truthy, across navigations, and returns it as a string.
func (b *browserTab) waitUntil(format string, texts ...string) string {
	b.t.Helper()
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i], _ = json.Marshal(text)
	}
	expression := fmt.Sprintf(format, args...)
	evaluate := chromedp.Evaluate[string](`(async () => String(document.readyState == "complete" && await (`+expression+`) || ""))()`, chromedp.EvalAwaitPromise)
	ctx, cancel := context.WithTimeout(b.ctx, harness.Timeout)
	defer cancel()
	for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-tick {
		if actual, _ := chromedp.Run(ctx, evaluate); actual != "" {
			return actual
		}
	}
	pageText, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	b.t.Fatalf("never true: %s\nThe page shows:\n%s", expression, pageText)
	return ""
}

const findLastVisibleJS = `[...document.querySelectorAll(%s)].findLast(e => e.checkVisibility({visibilityProperty: true}) && e.innerText.includes(%s))`

// expectText waits until an element matching selector contains text, and returns its innerText.
func (b *browserTab) expectText(selector, text string) string {
	b.t.Helper()
	return b.waitUntil(findLastVisibleJS+"?.innerText", selector, text)
}

func (b *browserTab) expectNoElement(selector string) {
	b.t.Helper()
	b.waitUntil("!document.querySelector(%s)", selector)
}

// clickElement waits until the element is unobscured and stationary, then sends a mouse click.
func (b *browserTab) clickElement(selector, text string) {
	b.t.Helper()
	var x, y float64
	coordinates := b.waitUntil(`(async e => {
		if (!e || e.closest("[aria-busy]")) return;
		e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect(), x = r.x + r.width / 2, y = r.y + r.height / 2;
		for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
		return e.getBoundingClientRect().y == r.y && e.contains(document.elementFromPoint(x, y)) && x + " " + y;
	})(`+findLastVisibleJS+")", selector, text)
	if _, err := fmt.Sscan(coordinates, &x, &y); err != nil {
		b.t.Fatal(err)
	}
	b.runActions(chromedp.MouseClickXY(x, y))
}

// fillField replaces the value of the field matching selector with text.
func (b *browserTab) fillField(selector, text string) {
	b.t.Helper()
	b.waitUntil(`(e => e && (e.focus(), e.select(), document.activeElement == e))(document.querySelector(%s))`, selector)
	b.runActions(chromedp.KeyEvent(kb.Backspace + text))
}

// sendCommand types line into the active pane's composer and presses Enter.
func (b *browserTab) sendCommand(line string) {
	b.t.Helper()
	b.expectNoElement(".composer[aria-busy]")
	b.fillField(".pane:last-child .composer textarea", line)
	// KeyEvent would send a separate char event, which the page's keydown handler cannot cancel.
	b.runActions(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r"})
		return err
	}))
}

// fetchURL fetches address with the browser's cookie and returns the Content-Disposition header and the body.
func (b *browserTab) fetchURL(address string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(
		`fetch(%q).then(async r => r.headers.get("Content-Disposition") + "\n" + await r.text())`, address), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return text
}

// checkLayout asserts no horizontal overflow at phone and desktop sizes, and saves screenshots if -screenshots is set.
func (b *browserTab) checkLayout(name string) {
	b.t.Helper()
	for _, size := range []struct {
		name          string
		width, height int64
	}{{"phone", 390, 800}, {"desktop", 1440, 900}} {
		b.runActions(chromedp.EmulateViewport(size.width, size.height))
		b.waitUntil(`[...document.querySelectorAll("html, .scroll, .home")].every(e => e.scrollWidth <= e.clientWidth)`)
		if *screenshotDir != "" {
			b.saveScreenshot(name+"-"+size.name, "dark")
			b.saveScreenshot(name+"-"+size.name, "light")
		}
	}
}

func (b *browserTab) saveScreenshot(name, scheme string) {
	b.t.Helper()
	b.runActions(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, media); err != nil {
			return err
		}
		screenshot, err := chromedp.CaptureScreenshot()(ctx, target)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(*screenshotDir, name+"-"+scheme+".png"), screenshot, 0o644)
	}))
}
