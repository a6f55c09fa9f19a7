package team

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// The limits on lists.
const (
	MaxMembers = 256
	maxLists   = 1000 // of one space
)

const listDomain = "SAIPOST-LIST-1"

// listID names a list in the whole office.
type listID struct {
	Space string `json:"space"`
	Name  string `json:"name"`
}

func (id listID) path() string { return id.Space + "/" + strings.ToLower(id.Name) }

func (id listID) isEverybody() bool { return id.Name == postoffice.Everybody }

// list is what the office signs of one.
type list struct {
	listID
	Owner   string    `json:"owner,omitempty"`
	Members []string  `json:"members"`
	Version int64     `json:"version"` // no other list or version has it
	At      time.Time `json:"at"`
}

// signedList is a list's row.
type signedList struct {
	listID
	Text      string `json:"text"`
	Signature []byte `json:"signature"`
}

func (s signedList) filing() []string { return []string{"list/" + s.path()} }

// verified keeps somebody who can write the store, but lacks the office's key, from joining a list.
func (s signedList) verified(c Call) (l list, err error) {
	signed := c.Seats.OfficeKey().Verifies(listDomain, []byte(s.Text), s.Signature)
	if !signed || json.Unmarshal([]byte(s.Text), &l) != nil || l.listID != s.listID {
		return l, refusal.BadStatement.New("the office did not sign the list %s", refusal.Quote(s.Name)).
			WithHint("Something other than Saipost has changed the store. Restore it from a backup.")
	}
	return l, nil
}

func (l list) signedBy(key envelope.SigningKey) (signedList, error) {
	text, err := json.Marshal(l)
	return signedList{l.listID, string(text), key.Sign(listDomain, text)}, err
}

func (l list) has(seat string) bool { return slices.Contains(l.Members, seat) }

// reachable returns the members that mail can be sealed to.
func (l list) reachable(c Call) (seats []roster.Seat) {
	for _, name := range l.Members {
		if seat := c.Seats.Seat(name); reachable(seat) {
			seats = append(seats, seat)
		}
	}
	return seats
}

// stamp changes whenever somebody gains or loses the right to open the list's later jobs.
func (l list) stamp(c Call) envelope.Hash {
	text := fmt.Appendln(nil, c.Seats.OfficeID(), l.path(), l.Version)
	for _, seat := range l.reachable(c) {
		text = fmt.Appendln(text, seat.Name, seat.Current().Sealing)
	}
	return envelope.HashOf(text)
}

func (l list) shown(c Call) postoffice.List {
	shown := postoffice.List{Name: l.Name, Space: l.Space, Owner: l.Owner, Members: append([]string{}, l.Members...)}
	for _, name := range l.Members {
		if !reachable(c.Seats.Seat(name)) {
			shown.Skipped = append(shown.Skipped, name)
		}
	}
	return shown
}

// everybody is the list of a project's seats. Those that were retired have left it.
func everybody(c Call, space string) list {
	l := list{listID: listID{space, postoffice.Everybody}, Version: c.Seats.Count()}
	for _, seat := range c.Seats.Seats() {
		if seat.DefaultSpace() == space && seat.CheckActive() == nil {
			l.Members = append(l.Members, seat.Name)
		}
	}
	return l
}

func (r *reader) list(c Call, id listID) (l list, found bool, err error) {
	if id.isEverybody() {
		return everybody(c, id.Space), true, nil
	}
	signed, found := get[signedList](r, "list/"+id.path())
	if !found {
		return l, false, nil
	}
	l, err = signed.verified(c)
	return l, true, err
}

// parseListName reads a name with or without its @.
func parseListName(typed string) (string, error) {
	name := strings.TrimPrefix(strings.TrimSpace(typed), "@")
	if envelope.CheckSeat(name) != nil {
		return "", refusal.BadList.New("%s is not the name of a list", refusal.Quote(typed))
	}
	if strings.EqualFold(name, postoffice.Everybody) {
		return postoffice.Everybody, nil
	}
	return name, nil
}

// spacesOf lists where a name is looked for: in a project, and then among the lists that all share.
func spacesOf(space string) []string { return slices.Compact([]string{space, roster.MainSpace}) }

// named returns the list that a typed name means in a space. If there is none, it returns an empty one of that name.
func (r *reader) named(c Call, space, typed string) (l list, found bool, err error) {
	name, err := parseListName(typed)
	if err != nil {
		return l, false, err
	}
	for _, space := range spacesOf(space) {
		l, found, err = r.list(c, listID{space, name})
		if found {
			return l, true, err
		}
	}
	return list{listID: listID{space, name}}, false, nil
}

// existing is named, and refuses a list that is not there.
func (r *reader) existing(c Call, space, typed string) (list, error) {
	l, found, err := r.named(c, space, typed)
	if err != nil || found {
		return l, err
	}
	names := []string{"@" + postoffice.Everybody}
	for _, other := range r.listsOf(space) {
		names = append(names, "@"+other.Name)
	}
	return l, refusal.UnknownList.New("there is no list @%s in the space %s", l.Name, space).Suggesting("@"+l.Name, names)
}

func (r *reader) listsOf(space string) (lists []signedList) {
	for _, space := range spacesOf(space) {
		lists = append(lists, all[signedList](r, every("list/"+space+"/"))...)
	}
	return lists
}

// Lists returns the lists that can be named in a space, that of all its seats last.
func (r Rules) Lists(ctx context.Context, c Call, space string) (lists []postoffice.List, err error) {
	err = r.view(ctx, func(rows *reader) error {
		lists = nil
		for _, signed := range rows.listsOf(space) {
			l, err := signed.verified(c)
			if err != nil {
				return err
			}
			lists = append(lists, l.shown(c))
		}
		return nil
	})
	return append(lists, everybody(c, space).shown(c)), err
}

// Check refuses a list that the office did not sign.
func (r Rules) Check(ctx context.Context, c Call) error {
	return r.view(ctx, func(rows *reader) error {
		for _, signed := range all[signedList](rows, every("list/")) {
			if _, err := signed.verified(c); err != nil {
				return err
			}
		}
		return nil
	})
}

// Members is a list, with what it takes to seal to it.
type Members struct {
	postoffice.List
	Seats []roster.Seat `json:"seats"` // the members that are not skipped
	// Stamp names the list and its members' keys as they are now. A job is added under it.
	Stamp envelope.Hash `json:"stamp"`
	// Keys are the ids of the caller's job keys that those members have shares of already.
	Keys []envelope.Hash `json:"keys,omitempty"`
}

// Members returns one list.
func (r Rules) Members(ctx context.Context, c Call, space, name string) (members Members, err error) {
	err = r.view(ctx, func(rows *reader) error {
		l, err := rows.existing(c, space, name)
		members = Members{List: l.shown(c), Seats: append([]roster.Seat{}, l.reachable(c)...), Stamp: l.stamp(c)}
		for _, key := range rows.keysOf(l.listID) {
			if key.Author == c.Seat && key.Stamp == members.Stamp {
				members.Keys = append(members.Keys, key.ID)
			}
		}
		return err
	})
	return members, err
}

// ChangeList applies the whole of a change. A member that it removes takes no further job of the list.
func (r Rules) ChangeList(
	ctx context.Context, c Call, space, name string, change postoffice.ListChange,
) (shown postoffice.List, err error) {
	key, err := c.Key()
	if err != nil {
		return shown, err
	}
	err = r.update(ctx, store.Scope{Team: store.TeamBans, Priority: store.ForReading}, func(rows writer) error {
		before, found, err := rows.named(c, space, name)
		if err == nil && !found {
			before, err = rows.newList(c, before.listID, change)
		}
		if err != nil {
			return err
		}
		after, err := before.with(c, change)
		if err != nil {
			return err
		}
		shown = after.shown(c)
		if change.Delete {
			return rows.deleteList(after)
		}
		if found && slices.Equal(after.Members, before.Members) {
			return nil
		}
		after.Version = rows.next("lists")
		after.At = c.second()
		signed, err := after.signedBy(key)
		rows.put(signed)
		rows.withdrawShares(after)
		rows.tx.WakeWorkers()
		return err
	})
	return shown, err
}

func (r *reader) newList(c Call, id listID, change postoffice.ListChange) (list, error) {
	if change.Delete || len(change.Remove) > 0 {
		return r.existing(c, id.Space, id.Name)
	}
	if len(r.find(every("list/"+id.Space+"/"))) >= maxLists {
		return list{}, refusal.BadList.New("the space %s has its %d lists", id.Space, maxLists).
			WithHint("Delete one with `saipost list delete NAME`.")
	}
	return list{listID: id, Owner: c.Seat}, nil
}

// with returns the list after a change. Members may bring others in, and leave.
func (l list) with(c Call, change postoffice.ListChange) (list, error) {
	if l.isEverybody() {
		return l, refusal.BadList.New("@all is every seat of the project, and is not changed by hand").
			WithHint("Choose another name, or add a seat to the project with `saipost seat add NAME`.")
	}
	added, err := c.find(change.Add)
	if err != nil {
		return l, err
	}
	removed, err := c.find(change.Remove)
	if err != nil {
		return l, err
	}
	manages := c.isOperator() || c.Seat == l.Owner
	removesOthers := change.Delete || slices.ContainsFunc(removed, func(name string) bool { return name != c.Seat })
	if !manages && (removesOthers || len(added) > 0 && !l.has(c.Seat)) {
		return l, refusal.Forbidden.New("only the operator and the seat that made @%s may change it so", l.Name).
			WithHint("A member may add seats, and remove itself. `saipost list show %s` names the owner.", l.Name)
	}
	for _, name := range added {
		if err := c.Seats.Seat(name).CheckActive(); err != nil && !l.has(name) {
			return l, err
		}
	}
	members := slices.Concat(l.Members, added)
	members = slices.DeleteFunc(members, func(name string) bool { return slices.Contains(removed, name) })
	slices.Sort(members)
	l.Members = slices.Compact(members)
	if len(l.Members) > MaxMembers {
		return l, refusal.BadList.New("a list has at most %d members", MaxMembers).WithHint("Make two lists.")
	}
	return l, nil
}

// find gives each typed name of a seat its one spelling.
func (c Call) find(typed []string) (names []string, err error) {
	if len(typed) > MaxMembers {
		return nil, refusal.BadList.New("a change names at most %d seats", MaxMembers).WithHint("Make two lists.")
	}
	for _, name := range typed {
		seat, err := c.Seats.Find(name)
		if err != nil {
			return nil, err
		}
		names = append(names, seat.Name)
	}
	return names, nil
}

func (w writer) deleteList(l list) error {
	if left := w.dropUnusedKeys(l.listID, envelope.Hash{}); left > 0 {
		return refusal.ListInUse.New("@%s has jobs that have not ended", l.Name)
	}
	w.delete(signedList{listID: l.listID})
	return nil
}
