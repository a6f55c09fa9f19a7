package logstore

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
)

// readAhead is how much of a bag BodiesInOrder reads at once.
const readAhead = 32 << 10

// BodiesInOrder returns Body, for one goroutine that reads many in about the order that they were stored. It dies with the View.
func (v *View) BodiesInOrder() func(owner derived.Key) ([]byte, error) {
	var held Place
	var window []byte
	return func(owner derived.Key) ([]byte, error) {
		place, ok := v.Place(owner)
		if !ok || v.fetch != nil || place.Size > readAhead {
			return v.Body(owner)
		}
		if place.Bag != held.Bag || place.Offset < held.Offset || place.end() > held.end() {
			held, window = Place{Bag: place.Bag, Offset: place.Offset}, slices.Grow(window[:0], readAhead)[:readAhead]
			err := disk.Use(v.bags.fs, v.bags.path(place.Bag), os.O_RDONLY, func(f disk.File) error {
				n, err := f.ReadAt(window, place.Offset)
				held.Size = int64(n)
				return err
			})
			if err != nil && !errors.Is(err, io.EOF) || held.Size < place.Size {
				held = Place{}
				return v.Body(owner) // the fault may be past this body
			}
		}
		return slices.Clone(window[place.Offset-held.Offset:][:place.Size]), nil
	}
}
