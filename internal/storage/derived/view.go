package derived

import (
	"iter"

	"golang.org/x/crypto/blake2b"
)

// Tables is the ordered store behind a View or a Batch.
type Tables interface {
	Get(key Key) (value []byte, found bool)
	// Range is never given a from that is before prefix.
	Range(prefix, from Key) iter.Seq2[Key, []byte]
	changer
}

type changer interface {
	// Put sets the value at key, and keeps the slice.
	Put(key Key, value []byte)
	Delete(key Key)
	// Try calls f, and takes back its changes if it fails.
	Try(f func() error) error
}

// Over calls write with a batch that changes t, in place of an Index. A panic gives an error, as in Write.
func Over(t Tables, write func(*Batch) error) error {
	return guard(func() error { return write(&Batch{&View{t}, t}) })
}

// View is a snapshot of the index. The bytes that it returns die with it.
// Damage unwinds the caller, and the Read or Write around it returns ErrDamaged.
type View struct{ tables Tables }

// Get returns the value at key.
func (v *View) Get(key Key) (value []byte, found bool) { return v.tables.Get(key) }

// Range yields, in order, the entries that start with prefix and are not before from.
// A Batch must not be changed while it is ranged over.
func (v *View) Range(prefix, from Key) iter.Seq2[Key, []byte] {
	return v.tables.Range(prefix, max(from, prefix))
}

// Digest hashes every entry, so that two indexes can be compared.
func (v *View) Digest() (digest [blake2b.Size256]byte) {
	h, _ := blake2b.New256(nil) // only a key can be refused
	var entry Record
	for key, value := range v.Range("", coverKey.After()) {
		entry = entry[:0].Text(string(key)).Int(int64(len(value))).Raw(value)
		h.Write(entry)
	}
	h.Sum(digest[:0])
	return digest
}

// Batch is a View that can be changed, and that sees its own changes.
type Batch struct {
	*View
	changer
}
