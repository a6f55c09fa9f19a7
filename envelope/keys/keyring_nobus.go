//go:build !(linux || netbsd || openbsd || ((freebsd || dragonfly) && cgo))

package keys

func (systemKeyring) reach() error { return nil }

func busError(error) (name string, absent bool) { return "", false }
