package derived

import (
	"fmt"
	"runtime/debug"

	"github.com/saipost/saipost/internal/crash"
)

// corrupt is the panic that unwinds the user of a View when the file proves damaged.
type corrupt string

// memoryFault is the runtime's panic for an address that is mapped but cannot be read, as in a file that was cut.
// A nil pointer gives another.
type memoryFault interface{ Addr() uintptr }

func isDamage(cause any) bool {
	switch cause.(type) {
	case corrupt, memoryFault:
		return true
	}
	return false
}

// guard turns damage to the file into ErrDamaged. Any other panic is a bug, and gives INTERNAL_ERROR.
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		switch {
		case isDamage(cause):
			err = fmt.Errorf("%w (reading it failed: %v)", ErrDamaged, cause)
		case cause != nil:
			err = crash.Report(cause)
		}
	}()
	return f()
}

// blameFile is deferred by whatever calls bbolt, which panics on a page that makes no sense.
// Its words are dropped, as they may quote the page.
func blameFile() {
	if recover() != nil {
		panic(corrupt("bbolt cannot read a page"))
	}
}

// guardBolt is guard for work that is bbolt's alone, so that any panic is damage.
func guardBolt(f func() error) error {
	return guard(func() error {
		defer blameFile()
		return f()
	})
}

// Isolate is for one of several jobs that share a Batch. A bug in it gives INTERNAL_ERROR, and spares the others.
// Damage unwinds them all.
func Isolate(job func() error) (err error) {
	defer func() {
		cause := recover()
		switch {
		case isDamage(cause):
			panic(cause)
		case cause != nil:
			err = crash.Report(cause)
		}
	}()
	return job()
}
