package demo

import (
	"fmt"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
)

// arrive sends mail, and waits until it heads the list.
func (b browser) arrive(topic string) {
	b.Helper()
	b.office.send(b.office.lead, letter("tester", envelope.Warning, topic, "Hello"))
	b.until(fmt.Sprintf("document.querySelector('#rows tbody tr').innerText.includes(%q)", topic))
}

func TestLiveUpdatesInABrowser(t *testing.T) {
	b := newBrowser(t)
	const live = "document.getElementById('live')"
	b.until(live + ".dataset.state == 'Live'")
	b.text(`(window.states = new Set(), new MutationObserver(() => states.add(` + live + `.dataset.state))
		.observe(` + live + `, {attributes: true}))`)

	t.Log("it stays live as mail arrives, and waits from the newest message")
	cursors := map[string]bool{}
	for _, topic := range []string{"first", "second", "third"} {
		b.arrive(topic)
		cursors[b.text("document.getElementById('summary').dataset.cursor")] = true
	}
	testrig.Equal(t, "cursors", len(cursors), 3)
	testrig.Equal(t, "states", b.text("[...states]"), "Live")

	t.Log("selected text stays selected, and holds nothing up")
	selected := b.text("(getSelection().selectAllChildren(document.querySelector('#rows a')), getSelection())")
	b.arrive("while-selected")
	testrig.Equal(t, "selection", b.text("getSelection()"), selected)
	b.text("getSelection().selectAllChildren(document.body)")
	b.arrive("all-selected")

	t.Log("what was updated in place is what a new visit is given")
	b.text(`fetch(location.href).then(r => r.text()).then(html => window.anew = new DOMParser().parseFromString(html, "text/html"))`)
	b.until("window.anew")
	testrig.Equal(t, "rows", b.text("document.getElementById('rows').textContent"), b.text("anew.getElementById('rows').textContent"))

	t.Log("a lost connection shows, and what came meanwhile is caught up")
	b.text("(window.online = fetch, window.fetch = () => Promise.reject(new Error('offline')))")
	b.office.send(b.office.lead, letter("tester", envelope.Warning, "while-lost", "Hello"))
	b.until(live + ".dataset.state == 'Reconnecting'")
	b.text("window.fetch = online")
	b.until(live + ".dataset.state == 'Live' && document.getElementById('rows').innerText.includes('while-lost')")

	t.Log("pausing and resuming loses nothing")
	b.text(live + ".click()")
	testrig.Equal(t, "paused", b.text(live+".innerText"), "Paused · resume")
	b.office.send(b.office.lead, letter("tester", envelope.Warning, "while-paused", "Hello"))
	b.text(live + ".click()")
	b.until("document.getElementById('rows').innerText.includes('while-paused')")
	testrig.Equal(t, "script faults", b.text("sessionStorage.faults"), "undefined")
	testrig.Must(t, b.office.failed)
}
