//go:build unix

package server

import "syscall"

// descriptorLimit is how many files the process may have open. Go has raised that to the hard limit.
func descriptorLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return ampleDescriptors
	}
	return int(min(limit.Cur, ampleDescriptors))
}
