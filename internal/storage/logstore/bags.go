package logstore

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
)

// bagSize is the size past which a bag takes no further commit. It bounds
// how long erasing or compacting one bag holds up the writers.
const bagSize = 8 << 20

// bags is the folder of bag files. Only read may run beside the writer.
type bags struct {
	fs      disk.FS
	dir     string
	reserve string

	reserved bool // the reserve is known to be whole
	lending  bool // a commit may do without it
}

func newBags(fsys disk.FS, root string) *bags {
	return &bags{fs: fsys, dir: filepath.Join(root, "bags"), reserve: filepath.Join(root, "reserve")}
}

func bagName(bag int64) string { return fmt.Sprintf("%08d.bag", bag) }

func (b *bags) path(bag int64) string { return filepath.Join(b.dir, bagName(bag)) }

func (b *bags) sizes() (map[int64]int64, error) {
	files, err := b.fs.List(b.dir)
	sizes := make(map[int64]int64, len(files))
	for name, size := range files {
		bag, err := strconv.ParseInt(strings.TrimSuffix(name, ".bag"), 10, 64)
		if err == nil && bag > 0 && name == bagName(bag) {
			sizes[bag] = size
		}
	}
	return sizes, disk.IgnoreMissing(err)
}

func (b *bags) view(v *derived.View) *View { return &View{v, b} }

func (b *bags) body(_ derived.Key, place Place) ([]byte, error) { return b.read(place) }

func (b *bags) read(place Place) ([]byte, error) {
	body := make([]byte, place.Size)
	return body, disk.Use(b.fs, b.path(place.Bag), os.O_RDONLY, func(f disk.File) error {
		_, err := f.ReadAt(body, place.Offset)
		return err
	})
}

// unheld calls found, oldest first, for each bag that has bytes which nothing holds. In data all the others are zero.
func (b *bags) unheld(v *derived.View, found func(bag int64, data []byte) error) error {
	sizes, err := b.sizes()
	for _, bag := range slices.Sorted(maps.Keys(sizes)) {
		data, err := disk.ReadFile(b.fs, b.path(bag), sizes[bag])
		if err != nil {
			return err
		}
		size := int64(len(data))
		for held := range extents(v, bag) {
			clear(data[min(held.Offset, size):min(held.end(), size)])
		}
		if bytes.Count(data, []byte{0}) == len(data) {
			continue
		}
		if err := found(bag, data); err != nil {
			return err
		}
	}
	return err
}

// tail returns where the next commit's bodies go. A bag is continued only if
// its file ends exactly where the journal says, so bodies never land on an
// orphan, in a hole, or in a file that has been deleted.
func (b *bags) tail(v *derived.View) (Place, error) {
	newest := newestBag(v)
	if state, ok := stateOf(v, newest); ok && !state.mostlyDead() && state.end < bagSize {
		if size, err := b.fs.Size(b.path(newest)); err == nil && size == state.end {
			return Place{Bag: newest, Offset: size}, nil
		}
	}
	return b.fresh(v)
}

// fresh returns the start of a bag whose number was never used.
func (b *bags) fresh(v *derived.View) (Place, error) {
	newest := newestBag(v)
	sizes, err := b.sizes()
	for bag := range sizes {
		newest = max(newest, bag)
	}
	return Place{Bag: newest + 1}, err
}

// append writes bodies at a place that tail returned, durably.
func (b *bags) append(at Place, bodies []byte) error {
	fill := func(f disk.File) error { return disk.WriteAt(f, bodies, at.Offset) }
	if at.Offset > 0 {
		return disk.Use(b.fs, b.path(at.Bag), os.O_WRONLY, fill)
	}
	if err := disk.EnsureDir(b.fs, b.dir); err != nil {
		return err
	}
	if err := disk.Use(b.fs, b.path(at.Bag), os.O_WRONLY|os.O_CREATE, fill); err != nil {
		return err
	}
	return b.fs.SyncDir(b.dir)
}

// takeBack undoes an append whose commit failed.
func (b *bags) takeBack(at Place) error {
	if at.Offset == 0 {
		return b.remove(at.Bag)
	}
	return disk.Use(b.fs, b.path(at.Bag), os.O_WRONLY, func(f disk.File) error { return disk.Cut(f, at.Offset) })
}

func (b *bags) remove(bag int64) error {
	if err := disk.IgnoreMissing(b.fs.Remove(b.path(bag))); err != nil {
		return err
	}
	return disk.IgnoreMissing(b.fs.SyncDir(b.dir))
}

// zero overwrites the dead places of a bag and cuts it at its end, durably.
func (b *bags) zero(bag int64, dead []Place, state bagState) error {
	return disk.IgnoreMissing(disk.UseSized(b.fs, b.path(bag), os.O_RDWR, func(f disk.File, size int64) error {
		var wiped int64
		err := eachUnerased(f, dead, func(p Place, nonzero int) error {
			wiped += int64(nonzero)
			_, err := f.WriteAt(make([]byte, p.Size), p.Offset)
			return err
		})
		if err == nil && wiped < state.dirty {
			// An earlier try may have written the rest.
			// If its sync failed, the kernel shows zeros that it will never store.
			err = zeroAgain(f, dead, size)
		}
		if err == nil && size > state.end {
			err = f.Truncate(state.end)
		}
		if err == nil {
			err = f.Sync()
		}
		for _, place := range dead {
			if err == nil { // only once the zeros are on the disk
				_ = f.Release(place.Offset, place.Size)
			}
		}
		return err
	}))
}

// zeroAgain writes the dead places whatever they read as.
// A block for which there is no room was released, so is erased.
func zeroAgain(f disk.File, dead []Place, size int64) error {
	block := make([]byte, blockSize)
	for _, place := range dead {
		for offset, end := place.Offset, min(place.end(), size); offset < end; {
			next := min(end, offset-offset%blockSize+blockSize)
			_, err := f.WriteAt(block[:next-offset], offset)
			if err != nil && (!disk.Full(err) || next-offset < blockSize) {
				return err
			}
			offset = next
		}
	}
	return nil
}

// eachUnerased calls found for every stretch of the dead places that is not all zeros.
func eachUnerased(f disk.File, dead []Place, found func(p Place, nonzero int) error) error {
	chunk := make([]byte, 64<<10)
	for _, place := range dead {
		for offset := place.Offset; offset < place.end(); offset += int64(len(chunk)) {
			n, err := f.ReadAt(chunk[:min(int64(len(chunk)), place.end()-offset)], offset)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if nonzero := n - bytes.Count(chunk[:n], []byte{0}); nonzero > 0 {
				if err := found(Place{Bag: place.Bag, Offset: offset, Size: int64(n)}, nonzero); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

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
