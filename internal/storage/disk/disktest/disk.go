package disktest

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/saipost/saipost/internal/storage/disk"
)

// The further operations that the Hook of a Disk sees.
const (
	Create Op = "create" // opening with O_CREATE a file that is not there, or with O_TRUNC
	Mkdir  Op = "mkdir"
	Link   Op = "link"
	Open   Op = "open"
	Read   Op = "read"
	Stat   Op = "stat"
	List   Op = "list"
)

// Changes reports whether op can change what power loss leaves.
func (op Op) Changes() bool { return op != Open && op != Read && op != Stat && op != List }

// ErrSkip from the Hook of a Disk makes a sync do nothing and report success.
var ErrSkip = errors.New("skip this sync")

// Short from the Hook of a Disk makes a write fail after half of its bytes. Any other error lets it write none.
type Short struct{ Err error }

func (s Short) Error() string { return s.Err.Error() }
func (s Short) Unwrap() error { return s.Err }

// Disk writes through to a real folder, without syncing it, and keeps track of what a disk
// would hold for certain: a file's bytes and size after Sync, a name after SyncDir, and nothing
// sooner. What is made in the folder by other means is in no image. Operations take turns.
type Disk struct {
	root string
	real disk.OS

	turn sync.Mutex // held through a hook and its operation
	hook Hook

	mu       sync.Mutex
	top      *node
	unsynced []renaming
	free     int64 // blocks
}

// entry is a name in a folder. With no folder it is none.
type entry struct {
	folder *node
	name   string
}

func (e entry) node() *node {
	if e.folder == nil {
		return nil
	}
	return e.folder.names[e.name]
}

// renaming makes, moves or removes a name, in one step.
type renaming struct {
	node     *node
	from, to entry
}

func (r renaming) apply(namesOf func(folder *node) map[string]*node) {
	if r.from.folder != nil && namesOf(r.from.folder)[r.from.name] == r.node {
		delete(namesOf(r.from.folder), r.from.name)
	}
	if r.to.folder != nil {
		namesOf(r.to.folder)[r.to.name] = r.node
	}
}

// NewDisk fills root, an empty folder, with an image, all of which counts as synced.
func NewDisk(root string, image Image) (*Disk, error) {
	return &Disk{root: root, top: image.tree(), free: math.MaxInt64 / 2 / BlockSize}, image.Write(root)
}

// Watch replaces the hook, which is given slashed paths from the root. Nil removes it.
func (d *Disk) Watch(hook Hook) {
	d.turn.Lock()
	defer d.turn.Unlock()
	d.hook = hook
}

// Leave fills or empties the rest of the disk, so that this many bytes are free. A folder takes a block, and an empty file none.
func (d *Disk) Leave(free int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.free = free / BlockSize
}

// Free returns the bytes that are free.
func (d *Disk) Free() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.free * BlockSize
}

func (d *Disk) name(path string) (name string, inside bool) {
	name, err := filepath.Rel(d.root, path)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

func (d *Disk) find(path string) entry {
	name, inside := d.name(path)
	if !inside {
		return entry{}
	}
	e := entry{&node{names: map[string]*node{".": d.top}}, "."}
	for part := range strings.SplitSeq(name, "/") {
		if part != "." {
			e = entry{e.node(), part}
		}
	}
	return e
}

// do asks the hook, and gives act its answer.
func (d *Disk) do(op Op, path string, act func(fault error) error) error {
	d.turn.Lock()
	defer d.turn.Unlock()
	var fault error
	if name, inside := d.name(path); inside && d.hook != nil {
		if err := d.hook(op, name); err != nil {
			fault = &fs.PathError{Op: string(op), Path: path, Err: err}
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return act(fault)
}

// unlessFailed is do for an operation that does nothing when it fails.
func (d *Disk) unlessFailed(op Op, path string, act func() error) error {
	return d.do(op, path, func(fault error) error {
		if fault != nil {
			return fault
		}
		return act()
	})
}

func (d *Disk) rename(r renaming) {
	if r.node == nil || r.from.folder == nil && r.to.folder == nil {
		return
	}
	lost := r.to.node()
	if r.to.folder == nil {
		lost = r.node
	}
	if lost != nil {
		if lost.links--; lost.links == 0 {
			d.release(lost, 0, math.MaxInt64)
		}
	}
	r.apply(func(folder *node) map[string]*node { return folder.names })
	d.unsynced = append(d.unsynced, r)
}

// release frees the blocks that lie wholly between two offsets.
func (d *Disk) release(n *node, from, to int64) {
	for block := range n.blocks {
		if block*BlockSize >= from && (block+1)*BlockSize <= to {
			delete(n.blocks, block)
			d.free++
		}
	}
}

// take finds blocks for a write, and returns how many of its bytes have one.
func (d *Disk) take(n *node, offset, size int64) int64 {
	for block := offset / BlockSize; size > 0 && block*BlockSize < offset+size; block++ {
		if n.blocks[block] {
			continue
		}
		if d.free == 0 {
			return max(0, block*BlockSize-offset)
		}
		n.blocks[block], d.free = true, d.free-1
	}
	return size
}

// OpenFile implements disk.FS.
func (d *Disk) OpenFile(path string, flag int) (opened disk.File, err error) {
	op := Open
	_, absent := os.Lstat(path)
	if flag&os.O_TRUNC != 0 || flag&os.O_CREATE != 0 && absent != nil {
		op = Create
	}
	err = d.unlessFailed(op, path, func() error {
		inner, err := d.real.OpenFile(path, flag)
		if err != nil {
			return err
		}
		e := d.find(path)
		f := &diskFile{inner, d, path, e.node()}
		if f.node == nil || absent != nil && op == Create {
			if f.node = newFile(nil); op == Create {
				d.rename(renaming{node: f.node, to: e})
			}
		} else if flag&os.O_TRUNC != 0 {
			f.cut(0)
		}
		opened = f
		return nil
	})
	return opened, err
}

// Mkdir implements disk.FS.
func (d *Disk) Mkdir(path string) error {
	return d.unlessFailed(Mkdir, path, func() error {
		e := d.find(path)
		if e.folder != nil && e.node() == nil && d.free == 0 {
			return &fs.PathError{Op: string(Mkdir), Path: path, Err: syscall.ENOSPC}
		}
		err := d.real.Mkdir(path)
		if err == nil && e.folder != nil {
			d.free--
			d.rename(renaming{node: newFolder(), to: e})
		}
		return err
	})
}

// List implements disk.FS.
func (d *Disk) List(dir string) (sizes map[string]int64, err error) {
	err = d.unlessFailed(List, dir, func() (err error) {
		sizes, err = d.real.List(dir)
		return err
	})
	return sizes, err
}

// Names implements disk.FS.
func (d *Disk) Names(dir string) (names []string, err error) {
	err = d.unlessFailed(List, dir, func() (err error) {
		names, err = d.real.Names(dir)
		return err
	})
	return names, err
}

// Size implements disk.FS. It fails as opening the file would.
func (d *Disk) Size(path string) (size int64, err error) {
	err = disk.Use(d, path, os.O_RDONLY, func(f disk.File) error {
		size, err = f.Size()
		return err
	})
	return size, err
}

// Empty implements disk.FS.
func (d *Disk) Empty(dir string) (empty bool, err error) {
	err = d.unlessFailed(List, dir, func() (err error) {
		empty, err = d.real.Empty(dir)
		return err
	})
	return empty, err
}

// Rename implements disk.FS.
func (d *Disk) Rename(from, to string) error {
	return d.unlessFailed(Rename, to, func() error {
		err := d.real.Rename(from, to)
		if e := d.find(from); err == nil {
			d.rename(renaming{e.node(), e, d.find(to)})
		}
		return err
	})
}

// Link implements disk.FS.
func (d *Disk) Link(from, to string) error {
	return d.unlessFailed(Link, to, func() error {
		err := d.real.Link(from, to)
		if n := d.find(from).node(); err == nil && n != nil {
			n.links++
			d.rename(renaming{node: n, to: d.find(to)})
		}
		return err
	})
}

// Remove implements disk.FS.
func (d *Disk) Remove(path string) error {
	return d.unlessFailed(Remove, path, func() error {
		err := d.real.Remove(path)
		if e := d.find(path); err == nil {
			d.rename(renaming{node: e.node(), from: e})
		}
		return err
	})
}

// SyncDir implements disk.FS. One that fails leaves the names unsynced.
func (d *Disk) SyncDir(dir string) error {
	err := d.unlessFailed(SyncDir, dir, func() error {
		if _, err := os.Stat(dir); err != nil {
			return err
		}
		folder := d.find(dir).node()
		d.unsynced = slices.DeleteFunc(d.unsynced, func(r renaming) bool {
			here := folder != nil && (r.to.folder == folder || r.to.folder == nil && r.from.folder == folder)
			if here {
				r.apply(func(folder *node) map[string]*node { return folder.stableNames })
			}
			return here
		})
		return nil
	})
	if errors.Is(err, ErrSkip) {
		return nil
	}
	return err
}
