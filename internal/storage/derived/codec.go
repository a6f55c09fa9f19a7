package derived

import (
	"encoding/binary"
	"time"
)

// Key is a table's name, in ASCII, followed by parts that sort as their values do.
type Key string

// Int appends a number.
func (k Key) Int(n int64) Key {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], uint64(n)^1<<63)
	return k + Key(b[:])
}

// Name appends text that holds no NUL, ended so that it is no prefix of a longer name.
func (k Key) Name(name string) Key { return k + Key(name) + "\x00" }

// After is the smallest key past k.
func (k Key) After() Key { return k + "\x00" }

// CutInt splits off the number that Int appended last.
func (k Key) CutInt() (rest Key, n int64) {
	rest = k[:len(k)-8]
	return rest, int64(binary.BigEndian.Uint64([]byte(k[len(rest):])) ^ 1<<63)
}

// Record is a value under construction. Fields reads it back, in the same order.
type Record []byte

// Int appends a number.
func (r Record) Int(n int64) Record {
	if r == nil {
		r = make(Record, 0, 24) // which most records fit
	}
	return binary.AppendVarint(r, n)
}

// Time appends a time, to the second.
func (r Record) Time(t time.Time) Record { return r.Int(t.Unix() - zeroUnix) }

// Text appends a string.
func (r Record) Text(s string) Record { return append(r.Int(int64(len(s))), s...) }

// Raw appends bytes whose length the reader knows.
func (r Record) Raw(b []byte) Record { return append(r, b...) }

// zeroUnix is subtracted so that an unset time takes one byte.
var zeroUnix = time.Time{}.Unix()

// Fields reads a Record. Numbers and times past its end are zero, so an absent value reads as all zeros.
type Fields []byte

// Int reads a number.
func (f *Fields) Int() int64 {
	n, size := binary.Varint(*f)
	*f = (*f)[size:]
	return n
}

// Time reads a time, in UTC.
func (f *Fields) Time() time.Time { return time.Unix(f.Int()+zeroUnix, 0).UTC() }

// Text reads a string.
func (f *Fields) Text() string { return string(f.Raw(int(f.Int()))) }

// Raw reads size bytes, which die with the View.
func (f *Fields) Raw(size int) []byte {
	b := (*f)[:size]
	*f = (*f)[size:]
	return b
}

// Fields reads the record at key.
func (v *View) Fields(key Key) (f Fields, found bool) { return v.Get(key) }
