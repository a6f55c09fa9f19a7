// Package metrics counts a daemon's requests, and writes them and the state of
// its office in Prometheus's text format. Prometheus's own library would add
// milliseconds to the start of every command, and hooks run on every tool call.
package metrics

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// ContentType is that of what Page.Bytes returns.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// Page is one scrape.
type Page struct{ bytes.Buffer }

type kind string

const (
	counter   kind = "counter"
	gauge     kind = "gauge"
	histogram kind = "histogram"
)

type label struct{ name, value string }

func (p *Page) family(name string, k kind, help string) {
	fmt.Fprintf(p, "# HELP saipost_%s %s\n# TYPE saipost_%[1]s %[3]s\n", name, help, k)
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (p *Page) sample(name string, value float64, labels ...label) {
	pairs := make([]string, len(labels))
	for i, l := range labels {
		pairs[i] = l.name + `="` + escapes.Replace(l.value) + `"`
	}
	if len(pairs) > 0 {
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintf(p, "saipost_%s %s\n", name, number(value))
}

func (p *Page) single(name string, k kind, help string, value float64) {
	p.family(name, k, help)
	p.sample(name, value)
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
