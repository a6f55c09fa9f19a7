package outbox

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Parts hands over containers one at a time, and stops at the first error.
type Parts func(hand func(container []byte) error) error

// A parcel's file is one line of JSON. If the message has files, a line feed follows, then each of their containers
// after its length as four bytes, and then a length of zero. So no file is ever held in memory.
func (b Box) write(name string, p Parcel) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return disk.ReplaceWith(b.fs, filepath.Join(b.dir, name), func(w io.Writer) error {
		if p.Files == nil {
			_, err := w.Write(data)
			return err
		}
		if _, err := w.Write(append(data, '\n')); err != nil {
			return err
		}
		put := func(container []byte) error {
			_, err := w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(container))), container...))
			return err
		}
		if err := p.Files(put); err != nil {
			return err
		}
		return put(nil)
	})
}

// Read returns a parcel, checked against its id.
func (b Box) Read(slot Slot) (p Parcel, err error) {
	var line []byte
	err = b.reading(slot, 0, func(r io.Reader) (err error) {
		line, err = bufio.NewReader(io.LimitReader(r, maxBytes)).ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil {
		return p, err
	}
	err = json.Unmarshal(line, &p)
	if err != nil || p.ID != slot.ID || envelope.HashOf(p.Container) != slot.ID || keyName(p.Key) != slot.key {
		return Parcel{}, damaged(slot)
	}
	start := int64(len(line))
	if start == slot.size {
		return p, nil
	}
	p.Files = func(hand func([]byte) error) error {
		return b.reading(slot, start, func(r io.Reader) error { return eachContainer(slot, r, hand) })
	}
	if err := p.Files(func([]byte) error { return nil }); err != nil { // so that none goes of a parcel that is cut short
		return Parcel{}, err
	}
	return p, nil
}

func damaged(slot Slot) error {
	return refusal.OutboxDamaged.New("the queued message %s is not as it was written", slot.ID.Short())
}

func (b Box) reading(slot Slot, start int64, read func(io.Reader) error) error {
	return disk.Use(b.fs, filepath.Join(b.dir, slot.name), os.O_RDONLY, func(f disk.File) error {
		return read(io.NewSectionReader(f, start, slot.size-start))
	})
}

func eachContainer(slot Slot, r io.Reader, hand func([]byte) error) error {
	for {
		var size uint32
		if binary.Read(r, binary.BigEndian, &size) != nil || size > envelope.MaxContainer {
			return damaged(slot)
		}
		if size == 0 {
			return nil
		}
		container := make([]byte, size)
		if _, err := io.ReadFull(r, container); err != nil {
			return damaged(slot)
		}
		if err := hand(container); err != nil {
			return err
		}
	}
}
