//go:build !linux

package disk

func (osFile) Release(int64, int64) {}
