package derived

import "iter"

// Tables is an ordered store that a fold can write in place of an Index. Its methods promise what those of Batch do.
type Tables interface {
	Get(key Key) (value []byte, found bool)
	Range(prefix, from Key) iter.Seq2[Key, []byte]
	Put(key Key, value []byte)
	Delete(key Key)
}

// Over calls write with a batch that changes t at once, so Try takes nothing back. A panic gives an error, as in Write.
func Over(t Tables, write func(*Batch) error) error {
	return guard(func() error { return write(&Batch{View: &View{tables: t}}) })
}
