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

func (b *bags) inOrder() bodyReader {
	var held Place
	var window []byte
	return func(_ derived.Key, place Place) ([]byte, error) {
		if place.Size > readAhead {
			return b.read(place)
		}
		if place.Bag != held.Bag || place.Offset < held.Offset || place.end() > held.end() {
			held = Place{Bag: place.Bag, Offset: place.Offset}
			window = slices.Grow(window[:0], readAhead)[:readAhead]
			err := disk.Use(b.fs, b.path(place.Bag), os.O_RDONLY, func(f disk.File) error {
				n, err := f.ReadAt(window, place.Offset)
				held.Size = int64(n)
				return err
			})
			if err != nil && !errors.Is(err, io.EOF) || held.Size < place.Size {
				held = Place{}
				return b.read(place) // the fault may be past this body
			}
		}
		return slices.Clone(window[place.Offset-held.Offset:][:place.Size]), nil
	}
}
