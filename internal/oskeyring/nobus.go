//go:build !(linux || netbsd || openbsd || ((freebsd || dragonfly) && cgo))

package oskeyring

func (system) Reach() error { return nil }

func busError(error) (name string, absent bool) { return "", false }
