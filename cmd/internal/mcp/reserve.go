package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/cmd/internal/session"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// holder is the conversation that this server reserves for.
type holder struct {
	mu      sync.Mutex
	server  string // drawn when the tool is first used
	session string // the host's id, if its calls have one
}

// noteCall keeps the id that Codex sends with each call.
func (h *holder) noteCall(meta sdk.Meta) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if id, isText := meta["sessionId"].(string); isText {
		h.session = id
	}
}

func (s *server) conversation() postoffice.Conversation {
	s.holder.mu.Lock()
	defer s.holder.mu.Unlock()
	s.holder.server = cmp.Or(s.holder.server, rand.Text())
	in := session.Named(s.holder.session)
	if in.Session == "" {
		in = session.Host{Home: s.client.Home(), Seat: s.seat, PID: os.Getppid()}.Present()
	}
	in.Server = s.holder.server
	return in
}

// endReservations ends those that this server made, and no others of the seat's.
func (s *server) endReservations(ctx context.Context) {
	s.holder.mu.Lock()
	defer s.holder.mu.Unlock()
	if s.holder.server == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), asideLimit)
	defer cancel()
	ended := postoffice.Releasing{Conversation: postoffice.Conversation{Server: s.holder.server}, Ended: true}
	if _, err := s.client.Release(ctx, ended); err != nil {
		s.warn(refusal.From(err))
	}
}

type reserveArguments struct {
	Paths   []string `json:"paths,omitempty"`
	Minutes int      `json:"minutes,omitempty"`
	Release bool     `json:"release,omitempty"`
}

func (s *server) reserve(ctx context.Context, in reserveArguments) (string, error) {
	locator, err := project.NewLocator(s.client.Home(), "")
	if err != nil {
		return "", err
	}
	here, err := locator.Here()
	if err != nil {
		return "", err
	}
	paths, err := locator.Patterns(in.Paths)
	if err != nil {
		return "", err
	}
	q := postoffice.PathQuery{Conversation: s.conversation(), Paths: paths}
	if len(paths) == 0 {
		q.Paths = []postoffice.Path{here}
	}
	switch {
	case in.Release && in.Minutes != 0:
		return "", takesOnly("release", in, "paths", "release")
	case in.Release:
		done, err := s.client.Release(ctx, postoffice.Releasing{Conversation: q.Conversation, Paths: q.Paths})
		kept := only(len(paths) > 0 && len(done.Kept) > 0, " Still reserved:\n"+s.listReservations(done.Kept, here))
		return only(err == nil, fmt.Sprintf("Released %d.%s", len(done.Released), kept)), err
	case len(paths) > 0:
		return s.reservePaths(ctx, paths, in.Minutes)
	case in.Minutes != 0:
		return "", refusal.Usage.New("minutes goes with paths").WithHint("To extend a reservation, give its path again.")
	}
	held, err := s.client.Reservations(ctx, q)
	return only(err == nil, cmp.Or(s.listReservations(held, here), "Nothing is reserved.")), err
}

func (s *server) reservePaths(ctx context.Context, paths []postoffice.Path, minutes int) (string, error) {
	const tooMany = 1 << 20 // minutes, which the office refuses; more would overflow
	asked := postoffice.Reserving{Conversation: s.conversation(), Paths: paths, NoJob: true}
	for _, l := range s.leases.all() { // the seat's other jobs may be another conversation's
		asked.Jobs = append(asked.Jobs, l.ID.Hex())
	}
	granted, err := s.client.Reserve(ctx, asked, time.Duration(min(minutes, tooMany))*time.Minute)
	if err != nil {
		return "", err
	}
	soonest, endsWith := granted[0].Until, "conversation"
	for _, held := range granted {
		if held.Until.Before(soonest) {
			soonest = held.Until
		}
		if len(held.Jobs) > 0 {
			endsWith = "job"
		}
	}
	const text = "Reserved for %s, or until your %s ends. Repeat to extend; release when done."
	return fmt.Sprintf(text, timeLeft(soonest), endsWith), nil
}

// timeLeft is in the unit that the tool takes.
func timeLeft(until time.Time) string {
	return fmt.Sprintf("%.0f min", math.Ceil(time.Until(until).Minutes()))
}

// listBytes keeps a list within the smallest page of any host.
const listBytes = 6000

// listReservations frames the list, as a path may be another seat's word.
func (s *server) listReservations(held []postoffice.Reservation, here postoffice.Path) string {
	if len(held) == 0 {
		return ""
	}
	var text strings.Builder
	var rest string
	for i, each := range held {
		who := each.Holder()
		if strings.EqualFold(who, s.seat) {
			who = "you"
		}
		row := fmt.Sprintf("%s by %s for %s\n", strconv.Quote(project.Show(each.Path, here)), who, timeLeft(each.Until))
		if text.Len()+len(row) > listBytes {
			rest = fmt.Sprintf("And %d more. To learn whether a path is free, reserve it.", len(held)-i)
			break
		}
		text.WriteString(row)
	}
	return s.newFrame().around("reserved paths", text.String()) + rest
}
