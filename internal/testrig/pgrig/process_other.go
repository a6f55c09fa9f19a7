//go:build !linux

package pgrig

import (
	"errors"
	"os"
	"os/exec"
)

const supported = false

func handOver(string) error                      { return errors.ErrUnsupported }
func unprivileged(*exec.Cmd)                     {}
func startTied(*exec.Cmd, chan<- struct{}) error { return errors.ErrUnsupported }
func crash(*os.Process)                          {}
