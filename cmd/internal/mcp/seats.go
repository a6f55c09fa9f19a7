package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

type seatsArgs struct {
	Doing string `json:"doing,omitempty" jsonschema:"tell all what you work on; - clears"`
	After string `json:"after,omitempty"`
}

func (s *server) seats(ctx context.Context, in seatsArgs) (string, error) {
	if err := s.setDoing(ctx, in.Doing); err != nil {
		return "", err
	}
	seats, err := s.client.Seats(ctx)
	if err != nil {
		return "", err
	}
	who, err := s.client.Who(ctx, client.WhoQuery{})
	if err != nil {
		return "", err
	}
	page := s.seatsAfter(in.After, seats, who)
	text := page.states
	if page.lines != "" {
		text += s.newFrame().around("what each seat says it is doing", page.lines)
	}
	if page.more {
		return text + "There are more: repeat the call with after " + page.last, nil
	}
	lists, err := s.lists(ctx)
	return text + lists, err
}

// setDoing takes an empty line for none given, as models fill in fields that they do not need.
func (s *server) setDoing(ctx context.Context, doing string) error {
	switch strings.TrimSpace(doing) {
	case "":
		return nil
	case "-":
		doing = ""
	}
	return s.client.SetDoing(ctx, doing)
}

// seatsPage keeps what the office says of seats apart from their own words.
type seatsPage struct {
	states, lines string
	last          string
	more          bool
}

func (s *server) seatsAfter(after string, seats []roster.Seat, who postoffice.Who) (page seatsPage) {
	presences := map[string]postoffice.SeatPresence{}
	for _, presence := range who.Seats {
		presences[presence.Name] = presence
	}
	own, _ := project.FindSeat(seats, s.seat)
	for _, seat := range seats {
		reachable := seat.CheckActive() == nil && len(seat.Current().Sealing) > 0
		if !reachable || strings.ToLower(seat.Name) <= strings.ToLower(after) {
			continue
		}
		if wireSize(page.states+page.lines) > smallPage/2 {
			page.more = true
			break
		}
		presence, isOwn := presences[seat.Name], seat.Name == own.Name
		page.last = seat.Name
		page.states += line{
			seat.Name, only(seat.Role != roster.Agent, "("+string(seat.Role)+")"),
			only(isOwn, "(you)"), only(seat.Project != own.Project, "(not of your project)"),
			only(!isOwn, sighted(presence.Sighting, who.At)), heldJobs(presence),
		}.String() + "\n"
		if presence.Doing != "" {
			age := when.Rough(who.At.Sub(presence.DoingSince))
			page.lines += fmt.Sprintf("%s, %s ago: %s\n", seat.Name, age, inert.Line(presence.Doing))
		}
	}
	return page
}

func sighted(s postoffice.Sighting, now time.Time) string {
	switch s.Presence {
	case postoffice.Never:
		return "never seen"
	case postoffice.Active, postoffice.Away:
		return fmt.Sprintf("%s, seen %s ago", s.Presence, when.Rough(now.Sub(s.LastSeen)))
	}
	return string(s.Presence)
}

func heldJobs(seat postoffice.SeatPresence) string {
	const named = 5
	ids := shortHashes(seat.Jobs[:min(len(seat.Jobs), named)])
	return labelled("has job", ids) + only(len(seat.Jobs) > named, fmt.Sprintf(" and %d more", len(seat.Jobs)-named))
}
