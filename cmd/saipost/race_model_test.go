//go:build unix

package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/saipost/saipost/postoffice"
)

type verb string

// What a step does to its object: an inbox, a message, an idempotency key or a document.
const (
	arrives verb = "arrives" // the message Saw is at place N of the inbox
	counts  verb = "counts"  // the inbox has N messages
	isRead  verb = "read"    // the message is marked read, unless it has expired
	isKept  verb = "kept"    // the message is kept, unless it has expired
	isSwept verb = "swept"   // the message expires, unless it is kept
	isSeen  verb = "seen"    // the message is looked at
	claims  verb = "claims"  // the key gives the message Saw
	writes  verb = "writes"  // a write on the revision N is applied, or is a conflict
	reads   verb = "reads"   // the document is at revision N
)

// step is what one call did to one object. Call and Return are of the machine's monotonic clock.
type step struct {
	Object       string
	Verb         verb
	N            int64
	Saw          string // empty if the outcome is unknown
	Call, Return int64
}

// unanswered is the Return of a call that got no answer: it may take effect at any later time, or never.
const unanswered = math.MaxInt64

type objectState struct {
	n                   int64
	read, kept, expired bool
	id                  string
}

func (o objectState) state() postoffice.State {
	switch {
	case o.expired:
		return postoffice.Expired
	case o.read:
		return postoffice.Read
	}
	return postoffice.Unread
}

func (o objectState) after(s step) (legal bool, _ objectState) {
	switch s.Verb {
	case arrives:
		o.n++
		return o.n == s.N, o
	case counts, reads:
		return o.n == s.N, o
	case claims:
		if o.id == "" {
			o.id = s.Saw
		}
		return o.id == s.Saw, o
	case writes:
		applied := o.n == s.N
		if applied {
			o.n++
		}
		return s.Saw == "" || applied == (s.Saw == "applied"), o
	case isRead:
		o.read = o.read || !o.expired
	case isKept:
		o.kept = o.kept || !o.expired
	case isSwept:
		o.expired = o.expired || !o.kept
	}
	return s.Saw == "" || s.Saw == string(o.state()), o
}

var officeModel = porcupine.Model{
	Init: func() any { return objectState{} },
	Step: func(state, input, _ any) (bool, any) { return state.(objectState).after(input.(step)) },
}

// linearize checks each object's steps apart. A check that runs out of time has failed.
func linearize(steps []step) error {
	histories := map[string][]porcupine.Operation{}
	for _, s := range steps {
		histories[s.Object] = append(histories[s.Object], porcupine.Operation{Input: s, Call: s.Call, Return: s.Return})
	}
	for _, object := range slices.Sorted(maps.Keys(histories)) {
		if result := porcupine.CheckOperationsTimeout(officeModel, histories[object], time.Minute); result != porcupine.Ok {
			var listed strings.Builder
			for _, op := range histories[object][:min(60, len(histories[object]))] {
				fmt.Fprintf(&listed, "\n%+v", op.Input)
			}
			return fmt.Errorf("%s: the history of %s%s", result, object, &listed)
		}
	}
	return nil
}
