package home

import (
	"fmt"
	"os"
)

// withShortName names dir through a descriptor, which needs no writable folder.
func withShortName(dir string, use func(string) error) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d", f.Fd()))
}
