package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// lists follows the last page of seats. It gives each list a line, but for @all, which needs no looking up.
func (s *server) lists(ctx context.Context) (string, error) {
	lists, err := s.client.Team("").Lists(ctx)
	if err != nil {
		return "", err
	}
	var text string
	for i, list := range lists {
		if len(text) > smallPage/2 {
			return text + fmt.Sprintf("There are %d more lists.\n", len(lists)-i), nil
		}
		if list.Name != postoffice.Everybody {
			text += describeList(list)
		}
	}
	return text, nil
}

// describeList names the members that mail can reach.
func describeList(list postoffice.List) string {
	members := slices.DeleteFunc(slices.Clone(list.Members), func(name string) bool {
		return slices.Contains(list.Skipped, name)
	})
	if len(members) == 0 {
		return "@" + list.Name + " has no members\n"
	}
	named := strings.Join(members[:min(len(members), usualRows)], ", ")
	rest := only(len(members) > usualRows, fmt.Sprintf(" and %d more", len(members)-usualRows))
	return "@" + list.Name + " has " + named + rest + "\n"
}

func (s *server) joinList(ctx context.Context, in jobArgs) (string, error) {
	return s.changeList(ctx, in.To, postoffice.ListChange{Add: listOf(cmp.Or(in.Seats, s.seat))})
}

func (s *server) leaveList(ctx context.Context, in jobArgs) (string, error) {
	return s.changeList(ctx, in.To, postoffice.ListChange{Remove: listOf(cmp.Or(in.Seats, s.seat))})
}

func (s *server) changeList(ctx context.Context, name string, change postoffice.ListChange) (string, error) {
	names := listOf(name)
	if len(names) != 1 {
		return "", refusal.Usage.New("this changes one list").
			WithHint("Give its name in to, as in @reviewers. Without seats, it is you that joins or leaves.")
	}
	list, err := s.client.Team("").ChangeList(ctx, names[0], change)
	if errors.Is(err, refusal.Forbidden) {
		return "", refusal.From(err).WithHint("A member may add seats, and leave. Ask one, or the list's maker, by mail.")
	}
	if err != nil {
		return "", err
	}
	return describeList(list), nil
}
