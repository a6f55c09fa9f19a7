package web

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
	"github.com/saipost/saipost/sainote"
)

//go:embed assets
var assets embed.FS

// view is what a template is given.
type view struct {
	V    *visit
	Body any
}

// templates are parsed at the first page, so that no other command pays for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"view":  func(v *visit, body any) view { return view{v, body} },
		"list":  func(words ...string) []string { return words },
		"str":   func(value any) string { return fmt.Sprint(value) },
		"words": func(value any) string { return strings.ReplaceAll(strings.ToLower(fmt.Sprint(value)), "_", " ") },
		"clock": func(t time.Time) string { return t.UTC().Format(time.DateTime) },
		"count": func(n any) string { return grouped(fmt.Sprint(n)) },
		"plural": func(n any, one, many string) string {
			if fmt.Sprint(n) == "1" {
				return "1 " + one
			}
			return grouped(fmt.Sprint(n)) + " " + many
		},
		"ttl":   func(seconds int64) string { return when.Rough(time.Duration(seconds) * time.Second) },
		"split": strings.Split, "odd": func(n int) bool { return n%2 == 1 },
		"short": ledger.ShortName, "excerpt": excerpt, "kinds": envelope.Kinds, "same": strings.EqualFold,
		"trust": sainote.Trust, "facts": sainote.Facts, "signer": sainote.Signer, "qualifications": sainote.Qualifications,
		"seal": sealOf, "standing": standingOf, "disputed": standing.Disputed, "ties": sainote.Ties,
		"policy":   func() standing.Policy { return standing.Default },
		"recalled": recalledDecision, "parent": parentOf,
	}).ParseFS(assets, "assets/*.html"))
})

func render(w http.ResponseWriter, status int, name string, v *visit, body any) {
	var page strings.Builder
	for _, part := range []string{"top", name, "bottom"} {
		if err := templates().ExecuteTemplate(&page, part, view{v, body}); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, spelledOut(page.String())) // it fails only if the reader has left
}

// spelledOut shows whatever could hide or reorder text. It takes the whole page, so that no field can be forgotten.
func spelledOut(page string) string {
	var b strings.Builder
	for line := range strings.Lines(page) {
		if strings.ContainsFunc(line, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
			line, _ = inert.Start(line, 10*len(line))
		}
		b.WriteString(line)
	}
	return b.String()
}

func grouped(digits string) string {
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// excerpt cuts a text to at most so many characters.
func excerpt(most int, text string) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// Ago says how long before the visit something was.
func (v *visit) Ago(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return when.Rough(v.Now.Sub(t)) + " ago"
}
