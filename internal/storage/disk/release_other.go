//go:build !linux

package disk

import "errors"

func (osFile) Release(int64, int64) error { return errors.ErrUnsupported }
