package demo

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/saipost/saipost/cmd/internal/web"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
)

var (
	screenshots = flag.String("screenshots", "", "write a picture of each page to this `folder`")
	bustle      = flag.Duration("bustle", 0, "let mail flow for this long before the screenshots")
)

// browser is headless Chromium, inside the reading room of a sample office.
type browser struct {
	*testing.T
	ctx    context.Context
	office *Office
	root   string
}

func newBrowser(t *testing.T) browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		testrig.Missing(t, "chromium")
	}
	b := browser{T: t}
	b.office, err = Populate(t.Context(), t.TempDir())
	testrig.Must(t, err)
	link, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(link)
		ended <- web.Run(t.Context(), web.Options{Client: b.office.Operator, Ready: func(l string) error { link <- l; return nil }})
	}()
	t.Cleanup(func() { testrig.Must(t, <-ended) })

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, giveUp := context.WithTimeout(context.Background(), 5*time.Minute+*bustle)
	t.Cleanup(giveUp)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(quit)
	b.ctx, quit = chromedp.NewContext(ctx)
	t.Cleanup(quit)
	b.do(chromedp.EmulateViewport(1280, 860))
	_, err = chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `
		for (const fault of ["securitypolicyviolation", "error", "unhandledrejection"])
			addEventListener(fault, (e) => { sessionStorage.faults = (sessionStorage.faults ?? "") + " " + (e.violatedDirective ?? e.message ?? e.reason) })`})
	testrig.Must(t, err)
	b.do(chromedp.Navigate(<-link))
	b.root = b.text("location.href")
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	testrig.Must(b, chromedp.Do(b.ctx, steps...))
}

func (b browser) text(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	testrig.Must(b, err)
	return value
}

// until goes on through a navigation, which fails an evaluation.
func (b browser) until(condition string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("document.readyState == 'complete' && Boolean("+condition+")")); holds {
			return
		}
	}
	b.Fatalf("never true: %s\n%s", condition, b.text("document.body.innerText"))
}

// tour follows links to every kind of page.
func (b browser) tour(at func(name string)) {
	for _, stop := range []struct{ name, link string }{
		{"traffic", ".brand"}, {"thread", "a[href^=thread]"}, {"mail", "a[href^=mail]"}, {"seats", "a[href=seats]"}, {"tombstones", "a[href=tombstones]"},
		{"quarantine", "a[href=quarantine]"}, {"search", "a[href=ledger]"}, {"claim", ".hit a"}, {"decisions", "a[href=decisions]"},
		{"documents", "a[href=documents]"}, {"conflict", ".conflict + a"}, {"document", "a[href^='document?']"}, {"log", "a[href=log]"},
	} {
		b.do(chromedp.Navigate(b.text(fmt.Sprintf("document.querySelector(%q).href", stop.link))))
		testrig.Equal(b, stop.name+"'s refusal", b.text("document.querySelector('.problem')?.innerText"), "undefined")
		at(stop.name)
	}
}

func TestTheReadingRoomInABrowser(t *testing.T) {
	b := newBrowser(t)
	if strings.Contains(b.root, "key=") {
		t.Fatalf("the address still holds the key: %s", b.root)
	}

	t.Log("the keyboard skips the menu, and keeps its place as mail arrives")
	b.do(chromedp.KeyEvent(kb.Tab))
	testrig.Equal(t, "first stop", b.text("document.activeElement.innerText"), "Skip to the page")
	b.do(chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Tab))
	testrig.Equal(t, "next stop", b.text("document.activeElement.innerText"), "Live · pause")
	row := b.text("(window.stayed = document.querySelector('#rows a'), stayed.focus(), stayed.href)")
	b.office.send(b.office.lead, letter("tester", envelope.Warning, "just-now", "Hello"))
	b.until("window.stayed && document.querySelector('#rows tbody tr').innerText.includes('just-now')")
	testrig.Equal(t, "focus", b.text("document.activeElement.href"), row)

	t.Log("a filter is typed, and holds for what arrives")
	b.text("document.querySelector('[name=topic]').focus()")
	b.do(chromedp.KeyEvent("just-now" + kb.Enter))
	b.until("location.search.includes('just-now') && document.querySelectorAll('#rows tbody tr').length == 1")
	b.office.errand()
	b.office.send(b.office.lead, letter("builder", envelope.Warning, "just-now", "Hello"))
	b.until("document.querySelectorAll('#rows tbody tr').length == 2")

	t.Log("checked and declared differ in more than colour, and arrow keys step through epochs")
	b.do(chromedp.Navigate(b.root + "decisions"))
	look := `(d => getComputedStyle(d).borderLeftStyle + " " + d.querySelector(".badge").innerText)(document.querySelector(".decision.%s"))`
	testrig.Equal(t, "checked", b.text(fmt.Sprintf(look, "checked")), "solid CHECKED")
	testrig.Equal(t, "declared", b.text(fmt.Sprintf(look, "declared")), "dashed DECLARED, not checked")
	b.text("document.querySelector('#epoch').focus()")
	b.do(chromedp.KeyEvent(kb.ArrowLeft + kb.ArrowLeft))
	b.until("location.search == '?epoch=6' && !document.querySelector('.decision.checked') && document.querySelector('.decision.declared')")
	b.do(chromedp.KeyEvent(kb.Home))
	b.until("at.innerText == '0 of 8' && document.querySelectorAll('.decision').length == 1")

	t.Log("every page fits a phone")
	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(b.root))
	b.tour(func(name string) {
		testrig.Equal(t, name+" overflows", b.text("[document.documentElement, ...document.querySelectorAll('.card')].some(e => e.scrollWidth > e.clientWidth)"), "false")
	})
	testrig.Equal(t, "script faults and CSP violations", b.text("sessionStorage.faults"), "undefined")
	b.text("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = true'}))")
	b.until("!window.ran && sessionStorage.faults?.includes('script-src')")
	testrig.Must(t, b.office.failed)
}

func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		return
	}
	b := newBrowser(t)
	testrig.Must(t, b.office.Bustle(t.Context(), *bustle))
	b.office.conversation()
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"light", "light", 1280}, {"dark", "dark", 1280}, {"phone", "light", 360}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}})
		testrig.Must(t, err)
		b.do(chromedp.EmulateViewport(look.width, 860), chromedp.Navigate(b.root))
		b.tour(func(name string) {
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			testrig.Must(t, err)
			testrig.Write(t, filepath.Join(*screenshots, look.name+"-"+name+".png"), picture)
		})
	}
}
