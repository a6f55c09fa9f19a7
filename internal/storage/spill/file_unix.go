//go:build unix

package spill

import (
	"os"
	"syscall"
)

// extend writes the new part before it maps it, so that a full disk is an error here and no fault later.
func (a *arena) extend(size int) (block []byte, err error) {
	if a.file == nil {
		if a.file, err = os.CreateTemp(a.dir, "saipost-spill-"); err != nil {
			return nil, err
		}
		if err := os.Remove(a.file.Name()); err != nil {
			return nil, err
		}
	}
	zeros := make([]byte, chunkSize)
	for range size / chunkSize {
		if _, err := a.file.Write(zeros); err != nil {
			return nil, err
		}
	}
	const readAndWrite = syscall.PROT_READ | syscall.PROT_WRITE
	block, err = syscall.Mmap(int(a.file.Fd()), a.fileSize, size, readAndWrite, syscall.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	a.fileSize, a.mapped = a.fileSize+int64(size), append(a.mapped, block)
	return block, nil
}

// release cannot lose anything, so it has no error.
func (a *arena) release() {
	for _, block := range a.mapped {
		_ = syscall.Munmap(block)
	}
	a.chunks, a.mapped = nil, nil
	if a.file != nil {
		_ = a.file.Close()
	}
}
