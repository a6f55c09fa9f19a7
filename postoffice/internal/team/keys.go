package team

import (
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// jobKey is a key that one author seals jobs to, for one list under one stamp. As each author has its own,
// adding jobs opens nobody else's. The office never has its private half.
type jobKey struct {
	ID     envelope.Hash `json:"id"`
	List   listID        `json:"list"`
	Author string        `json:"author"`
	Stamp  envelope.Hash `json:"stamp"`
	Takers []taker       `json:"takers,omitempty"`
}

// taker is a member that has a share of a key, and the key of its own that the share is sealed to.
type taker struct {
	Seat string        `json:"seat"`
	Key  envelope.Hash `json:"key"`
}

// queueOf names the queue of the jobs that are sealed to a key.
func queueOf(key envelope.Hash) string { return key.Hex()[:32] }

func (k jobKey) filing() []string {
	return []string{"key/" + queueOf(k.ID), "keys/" + k.List.path() + "/" + queueOf(k.ID)}
}

// share is an envelope that gives one seat the private half of a job key.
type share struct {
	Key       envelope.Hash `json:"key"`
	Seat      string        `json:"seat"`
	Takes     bool          `json:"takes,omitempty"` // the author has a share without that, to pass it on
	Container []byte        `json:"container"`
}

func shareName(queue, seat string) string { return "share/" + queue + "/" + seat }

func (s share) filing() []string {
	names := []string{shareName(queueOf(s.Key), s.Seat)}
	if s.Takes {
		names = append(names, "takes/"+s.Seat+"/"+queueOf(s.Key))
	}
	return names
}

func (r *reader) keysOf(id listID) []jobKey { return all[jobKey](r, every("keys/"+id.path()+"/")) }

// serves reports whether a seat has a share that it takes jobs with, and that no revocation has spoiled.
func (k jobKey) serves(seat roster.Seat) bool {
	return slices.ContainsFunc(k.Takers, func(t taker) bool {
		return t.Seat == seat.Name && seat.CheckUnrevoked(t.Key) == nil
	})
}

// isSpoiled reports whether a seat's share of a queue's key is sealed to a key that was revoked, and so may be lost.
func (r *reader) isSpoiled(seat roster.Seat, queue string) bool {
	if len(seat.Revoked) == 0 {
		return false
	}
	k, _ := get[jobKey](r, "key/"+queue)
	return !k.serves(seat)
}

func (k jobKey) isHeldBy(seat string) bool {
	return seat == k.Author || slices.ContainsFunc(k.Takers, func(t taker) bool { return t.Seat == seat })
}

// lacking returns the members that k does not serve.
func (k jobKey) lacking(c Call, l list) []roster.Seat {
	return slices.DeleteFunc(l.reachable(c), k.serves)
}

// accept stores the shares that k lacks, and leaves out any other: a member may have gone since they were sealed.
func (w writer) accept(c Call, k *jobKey, l list, shares []envelope.Verified) (added int) {
	for _, sealed := range shares {
		h := sealed.Header()
		takes := l.has(h.To)
		wanted := takes && !k.serves(c.Seats.Seat(h.To)) || h.To == k.Author && h.From == k.Author && !takes
		if !wanted || string(h.Ref) != k.ID.String() || !k.isHeldBy(h.From) {
			continue
		}
		w.put(share{Key: k.ID, Seat: h.To, Takes: takes, Container: sealed.Bytes()})
		if takes {
			k.Takers = slices.DeleteFunc(k.Takers, func(t taker) bool { return t.Seat == h.To })
			k.Takers = append(k.Takers, taker{h.To, h.ToKey})
		}
		added++
	}
	return added
}

// admitKey makes sure that every member of a list, and nobody else, was given the key of a new job.
func (w writer) admitKey(c Call, l list, id, stamp envelope.Hash, shares []envelope.Verified) error {
	changed := refusal.ListChanged.New("@%s is not as it was when the job was sealed", l.Name)
	if stamp != l.stamp(c) {
		return changed
	}
	k := jobKey{ID: id, List: l.listID, Author: c.Seat, Stamp: stamp}
	if known, found := get[jobKey](w.reader, k.filing()[0]); found {
		if known.Author != c.Seat || known.Stamp != stamp {
			return changed
		}
		return nil
	}
	w.dropUnusedKeys(l.listID, stamp)
	w.accept(c, &k, l, shares)
	_, authorHasOne := get[share](w.reader, shareName(queueOf(id), c.Seat))
	if !authorHasOne || len(k.lacking(c, l)) > 0 {
		return changed
	}
	w.put(k)
	return nil
}

// withdrawShares takes a list's keys from the seats that have left it.
func (w writer) withdrawShares(l list) {
	w.dropUnusedKeys(l.listID, envelope.Hash{})
	for _, k := range w.keysOf(l.listID) {
		var staying []taker
		for _, t := range k.Takers {
			switch {
			case l.has(t.Seat):
				staying = append(staying, t)
			case t.Seat == k.Author:
				own, _ := get[share](w.reader, shareName(queueOf(k.ID), t.Seat))
				own.Takes = false
				w.put(own)
			default:
				w.delete(share{Key: k.ID, Seat: t.Seat})
			}
		}
		if len(staying) < len(k.Takers) {
			k.Takers = staying
			w.put(k)
		}
	}
}

// isUsed reports whether a job that has not ended is sealed to k.
func (r *reader) isUsed(k jobKey) bool {
	found := r.store.Team(first("open/"+queueOf(k.ID)+"/"), first("held/"+queueOf(k.ID)+"/"))
	return len(found[0])+len(found[1]) > 0
}

// dropUnusedKeys removes a list's unused keys, but for those with the current stamp. It returns how many are left.
func (w writer) dropUnusedKeys(id listID, current envelope.Hash) (left int) {
	for _, k := range w.keysOf(id) {
		if k.Stamp == current || w.isUsed(k) {
			left++
			continue
		}
		for _, found := range w.find(every(shareName(queueOf(k.ID), ""))) {
			w.delete(decode[share](w.reader, found))
		}
		w.delete(k)
	}
	return left
}

// Unshared is a key of unfinished jobs that some members of its list lack, as they joined later.
type Unshared struct {
	Key     envelope.Hash `json:"key"`
	List    string        `json:"list"`
	Lacking []roster.Seat `json:"lacking"`
	// Shares has the caller's own, if it has one. The operator is given everybody's.
	Shares [][]byte `json:"shares_b64,omitempty"`
}

// Unshared lists the keys that the caller holds or lacks, and that somebody lacks.
func (r Rules) Unshared(ctx context.Context, c Call) (unshared []Unshared, err error) {
	err = r.view(ctx, func(rows *reader) error {
		unshared = []Unshared{}
		lists := listCache{}
		for _, k := range all[jobKey](rows, every("key/")) {
			l, err := lists.get(rows, c, k.List)
			if err != nil {
				return err
			}
			concerned := c.isOperator() || k.isHeldBy(c.Seat) || l.has(c.Seat)
			u := Unshared{Key: k.ID, List: l.Name, Lacking: k.lacking(c, l)}
			if !concerned || len(u.Lacking) == 0 || !rows.isUsed(k) {
				continue
			}
			for _, s := range all[share](rows, every(shareName(queueOf(k.ID), c.Seat))) {
				if c.isOperator() || s.Seat == c.Seat {
					u.Shares = append(u.Shares, s.Container)
				}
			}
			unshared = append(unshared, u)
		}
		return nil
	})
	return unshared, err
}

// Share stores those shares of a key that a holder has sealed to members that lack one.
func (r Rules) Share(ctx context.Context, c Call, key envelope.Hash, shares []envelope.Verified) error {
	return r.update(ctx, store.Scope{Team: store.TeamWork}, func(rows writer) error {
		k, found := get[jobKey](rows.reader, "key/"+queueOf(key))
		if !found || !c.isOperator() && !k.isHeldBy(c.Seat) { // its last job may just have ended
			return nil
		}
		l, _, err := rows.list(c, k.List)
		if err == nil && rows.accept(c, &k, l, shares) > 0 {
			rows.put(k)
			rows.tx.WakeWorkers()
		}
		return err
	})
}

// listCache spares a rule that goes through many rows the reading and verifying of each one's list.
type listCache map[listID]list

// get returns an empty list for one that was deleted.
func (cache listCache) get(rows *reader, c Call, id listID) (list, error) {
	if l, cached := cache[id]; cached {
		return l, nil
	}
	l, _, err := rows.list(c, id)
	cache[id] = l
	return l, err
}
