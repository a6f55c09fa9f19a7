package web

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// pageSize is the most rows of a list on one page.
const pageSize = 50

// room is what all visits share.
type room struct {
	Options
	recent   recent
	verifier verifier
}

func newRoom(running context.Context, options Options) *room {
	return &room{Options: options, verifier: verifier{ctx: running, client: options.Client, of: map[string]*verification{}}}
}

// visit is one request for a page. Templates use its exported names.
type visit struct {
	*room
	ctx   context.Context
	path  string
	query url.Values
	wrong error // the first parameter that number could not read
	Now   time.Time

	Title, Section string
	Space          string   // on the ledger's pages
	Spaces         []string // those that the viewer may read
	hasProjects    bool     // so that a command's default space may not be main
	Verification   verification
	Damage         *refusal.Error // if what the page shows came from a damaged journal
}

// Every page is one step from the room's root, so that all links can be relative.
func (r *room) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/{$}", serve(r, "traffic", "Traffic", (*visit).traffic))
	mux.Handle("/seats", serve(r, "seats", "Seats", (*visit).seats))
	mux.Handle("/mail", serve(r, "mail", "Traffic", (*visit).mail))
	mux.Handle("/thread", serve(r, "thread", "Traffic", (*visit).thread))
	mux.Handle("/tombstones", serve(r, "tombstones", "Tombstones", (*visit).tombstones))
	mux.Handle("/quarantine", serve(r, "quarantine", "Quarantine", (*visit).quarantine))
	mux.Handle("/ledger", serve(r, "ledger", "Search", inSpace((*visit).search)))
	mux.Handle("/entry", serve(r, "entry", "Search", inSpace((*visit).entry)))
	mux.Handle("/decisions", serve(r, "decisions", "Decisions", inSpace((*visit).decisions)))
	mux.Handle("/documents", serve(r, "documents", "Documents", inSpace((*visit).documents)))
	mux.Handle("/document", serve(r, "document", "Documents", inSpace((*visit).document)))
	mux.Handle("/change", serve(r, "change", "Documents", inSpace((*visit).change)))
	mux.Handle("/log", serve(r, "log", "Log", inSpace((*visit).log)))
	mux.HandleFunc("/arrival", r.arrival)
	for name, kind := range map[string]string{"room.css": "text/css", "room.js": "text/javascript", "icon.svg": "image/svg+xml"} {
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Content-Type", kind+"; charset=utf-8")
			w.Header().Set("Cache-Control", "private, max-age=86400") // the room's path changes with each run
			http.ServeFileFS(w, request, assets, "assets/"+name)
		})
	}
	mux.Handle("/{name}", serve(r, "", "", func(*visit) (struct{}, error) {
		return struct{}{}, refusal.UnknownPage.New("the reading room has no such page")
	}))
	return mux
}

// serve answers with what read returns, or with its refusal.
func serve[T any](r *room, template, section string, read func(*visit) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		v := &visit{room: r, ctx: request.Context(), path: "." + request.URL.Path, query: request.URL.Query(), Now: time.Now(), Title: section, Section: section}
		body, err := read(v)
		err = cmp.Or(v.wrong, err)
		v.Damage = v.Told(r.Client.Damage())
		if err != nil {
			refused := v.Told(refusal.From(err))
			v.Title = "Cannot show this"
			render(w, refused.Code.Status(), "refusal", v, refused)
			return
		}
		render(w, http.StatusOK, template, v, body)
	}
}

// inSpace gives a page the space that the address names.
func inSpace[T any](read func(*visit, client.Ledger) (T, error)) func(*visit) (T, error) {
	return func(v *visit) (body T, err error) {
		space, errSpace := roster.ParseSpace(cmp.Or(v.Param("space"), v.DefaultSpace))
		seats, err := v.Client.Seats(v.ctx)
		if err := cmp.Or(errSpace, err); err != nil {
			return body, err
		}
		v.Space, v.Spaces = space, []string{roster.MainSpace}
		for _, seat := range seats {
			v.hasProjects = v.hasProjects || seat.Project != ""
			if v.Seat == "" || strings.EqualFold(seat.Name, v.Seat) {
				v.Spaces = append(v.Spaces, seat.Spaces...)
			}
		}
		if v.Seat == "" || slices.Contains(v.Spaces, space) {
			v.Spaces = append(v.Spaces, space)
			v.Verification = v.verifier.latest(v.ctx, v.verifiable())
		}
		v.Spaces = slices.Compact(slices.Sorted(slices.Values(v.Spaces)))
		return read(v, v.Client.Ledger(space))
	}
}

// verifiable is what the viewer can verify: one space, or for the operator the whole log.
func (v *visit) verifiable() string {
	if v.Seat == "" {
		return ""
	}
	return v.Space
}

// Told is a refusal, or nil, with the hint that the viewer is given.
func (v *visit) Told(refused *refusal.Error) *refusal.Error {
	if refused == nil || v.Seat == "" {
		return refused
	}
	return refused.ForSeat()
}

// Param is one parameter of the address.
func (v *visit) Param(name string) string { return strings.TrimSpace(v.query.Get(name)) }

// number reads a parameter that counts from 0. It is 0 if it is absent, or wrong: then the visit ends in a refusal.
func (v *visit) number(name string) int64 {
	n, err := strconv.ParseUint(cmp.Or(v.Param(name), "0"), 10, 53)
	if err != nil {
		v.wrong = cmp.Or[error](v.wrong, refusal.BadRequest.New("%s is a whole number, not %s", name, refusal.Quote(v.Param(name))).WithHint("Correct the address, or choose a page from the menu."))
		return 0
	}
	return int64(n)
}

func address(path string, query url.Values, pairs []string) string {
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// Link is the address of a page in this space, with names and values in turn.
func (v *visit) Link(page string, pairs ...string) string {
	query := url.Values{}
	if v.Space != v.DefaultSpace {
		query.Set("space", v.Space)
	}
	return address(page, query, pairs)
}

// SectionPage is the list that a page of the ledger belongs under.
func (v *visit) SectionPage() string {
	if v.Section == "Search" {
		return "ledger"
	}
	return strings.ToLower(v.Section)
}

// With is this page's address with some parameters changed. An empty value removes one.
func (v *visit) With(pairs ...string) string { return address(v.path, maps.Clone(v.query), pairs) }

// Command is a command line that reaches this office and space. Its words are not quoted, so they must be ours or ids.
func (v *visit) Command(words ...string) string {
	line := append([]string{"saipost"}, words...)
	if v.Space != "" && (v.Space != roster.MainSpace || v.hasProjects) {
		line = append(line, "--space", v.Space)
	}
	plain := regexp.MustCompile(`^[\w./:@=-]+$`)
	for _, flag := range v.Flags {
		if !plain.MatchString(flag) {
			flag = "'" + strings.ReplaceAll(flag, "'", `'\''`) + "'"
		}
		line = append(line, flag)
	}
	return strings.Join(line, " ")
}

// Aimed is advice whose commands, between backticks, reach this office and space.
func (v *visit) Aimed(advice string) string {
	return regexp.MustCompile("`saipost [^`]*`").ReplaceAllStringFunc(advice, func(span string) string {
		return "`" + v.Command(strings.TrimPrefix(strings.Trim(span, "`"), "saipost ")) + "`"
	})
}

// paged is one page of a list.
type paged[T any] struct {
	Items      []T
	Total      int
	Back, Next string // addresses; empty at either end
}

// PastEnd reports whether the page is empty only because the list ends before it.
func (p paged[T]) PastEnd() bool { return len(p.Items) == 0 && p.Back != "" && p.Next == "" }

// pageOf cuts a list that the office gives only whole.
func pageOf[T any](v *visit, all []T) paged[T] {
	from := int(min(v.number("skip"), int64(len(all))))
	p := paged[T]{Items: all[from:min(from+pageSize, len(all))], Total: len(all)}
	if from > 0 {
		p.Back = v.With("skip", strconv.Itoa(max(0, from-pageSize)))
	}
	if from+pageSize < len(all) {
		p.Next = v.With("skip", strconv.Itoa(from+pageSize))
	}
	return p
}

// onward is a page that the office cut. It leads on to next if there is more, and back to the start.
func onward[T any](v *visit, items []T, more bool, parameter, next string) paged[T] {
	p := paged[T]{Items: items}
	if v.Param(parameter) != "" {
		p.Back = v.With(parameter, "")
	}
	if more {
		p.Next = v.With(parameter, next)
	}
	return p
}
